"""The key under which a whole walk is cached: everything that its scores can depend on.

Code can read what no key sees, such as a file, the network or the clock. So a walk is cached only for a built-in,
or for a strategy in a file whose own class says `cache_scores = True`.
"""

import inspect
import marshal
import sys
from types import ModuleType
from typing import Any

import pandas as pd

from backtester.runtime.cache import bulky_key
from backtester.scoring.built_in import BUILT_IN
from backtester.scoring.loaded import LoadedStrategy
from backtester.scoring.source import source_of
from backtester.scoring.timeline import Timeline


def walk_key(strategy: LoadedStrategy, timeline: Timeline, dates: pd.DatetimeIndex, *terms: object) -> str | None:
    """None if the walk must be made afresh."""
    if strategy.probed or not strategy.context.cache.enabled or not _is_plain(strategy.settings):
        return None
    kind = type(strategy.template)
    if asks_for_cache(strategy):
        code: object = source_of(strategy)
    elif kind.__module__.startswith(BUILT_IN) and strategy.arguments is not None:
        code = source_of(strategy), [_as_loaded(vars(module)) for module in _built_in_modules(kind)]
    else:
        return None
    chosen = strategy.name, strategy.settings, strategy.context.seed, strategy.context.fast
    return bulky_key(code, chosen, timeline.identity, dates.as_unit("ns").asi8.tolist(), terms)


def asks_for_cache(strategy: LoadedStrategy) -> bool:
    """A subclass does not inherit the promise, and a module from another folder could be edited unseen."""
    if strategy.code is None:
        return False
    with strategy.fresh() as user:
        return "cache_scores" in vars(type(user)) and user.cache_scores is True and strategy.code.is_whole


def _is_plain(value: Any) -> bool:
    """Whether a setting is all that it seems. Text with a dot may name a file, or a class in any module."""
    if type(value) in (list, tuple, dict):
        return all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    return type(value) in (type(None), bool, int, float) or (type(value) is str and "." not in value)


def _built_in_modules(kind: type) -> list[ModuleType]:
    """Its own, and the library's, on which some built-ins draw."""
    names = sorted(name for name in sys.modules if name == kind.__module__ or name.startswith(f"{BUILT_IN}.library"))
    return [sys.modules[name] for name in names]


def _as_loaded(value: Any) -> object:
    """A built-in's constants and code as they are now, since a notebook may have patched them."""
    if inspect.isfunction(value):
        return marshal.dumps(value.__code__, 2)  # later versions depend on reference counts
    if isinstance(value, property):
        return _as_loaded(value.fget)
    if inspect.isclass(value) and value.__module__.startswith(BUILT_IN):
        return _as_loaded(dict(vars(value)))
    if isinstance(value, dict):
        return [(name, _as_loaded(item)) for name, item in value.items() if not str(name).startswith("__")]
    return value if _is_plain(value) else None
