"""The settings that make a strategy again. Each is proved by making it, and comparing the two."""

import inspect
from contextlib import suppress
from typing import Any

from pydantic_core import to_jsonable_python

from backtester.changes import UNSAVED
from backtester.runtime.literals import decode, encode, is_whole
from backtester.runtime.user_code import ENTRY
from backtester.scoring.loaded import LoadedStrategy
from backtester.scoring.strategy import BaseStrategy, settings_of


def saved_settings(loaded: LoadedStrategy) -> dict[str, Any]:
    """Every setting, encoded as plainly as gives the same strategy. What cannot be is marked, and stops a rerun."""
    with loaded.fresh() as strategy:
        home, settings = ENTRY if loaded.code else type(strategy).__module__, settings_of(strategy)
        if loaded.arguments is not None:
            arguments = {name: decode(value, name) for name, value in loaded.arguments.items()}
            lost = []
        else:
            arguments = _likely_arguments(strategy)
            lost = _differences(strategy, arguments)
        for name, value in (arguments | settings).items():
            # Validation turns a list back into a tuple, and text into an enum or a path.
            for form in _plain_forms(value, given=name in arguments):
                if not _differences(strategy, arguments | {name: form}):
                    arguments[name] = form
                    break
        saved = {name: encode(arguments[name], home) for name in settings | arguments if name in arguments}
    return saved | {name: {UNSAVED: "state that the object's settings do not give"} for name in lost}


def _plain_forms(value: Any, given: bool) -> list[Any]:
    """The plainest first. A default that TOML cannot hold is left to the class."""
    forms = [value] if given or (value is not None and is_whole(encode(value))) else []
    if forms or value is not None:
        with suppress(ValueError, TypeError):
            if not hasattr(value, "__next__"):  # reading it would use it up
                forms.insert(0, to_jsonable_python(value))
    return forms


def _likely_arguments(strategy: BaseStrategy) -> dict[str, Any]:
    """What an object was made with: its changed settings, and the attributes named in its own `__init__`."""
    kind = type(strategy)
    parameters = inspect.signature(kind).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    changed = {
        name: value
        for name, value in settings_of(strategy).items()
        if takes_any and not _same(value, getattr(kind, name, ...))
    }
    return changed | {name: value for name, value in vars(strategy).items() if name in parameters}


def _differences(strategy: BaseStrategy, arguments: dict[str, Any]) -> list[str]:
    """The attributes in which a new strategy with these arguments would differ."""
    try:
        made = type(strategy)(**arguments)
    except Exception:  # the user's own __init__ may raise anything
        return ["__init__"]
    names = [name for name in vars(strategy) | vars(made) if name != "context"]
    return [name for name in names if not _same(getattr(strategy, name, ...), getattr(made, name, ...))]


def _same(one: Any, other: Any) -> bool:
    import joblib

    if one is other or type(one) is not type(other):
        return one is other
    if is_whole(encoded := encode(one)):
        return repr(encoded) == repr(encode(other))  # unlike ==, this tells 1 from 1.0, and knows NaN
    with suppress(Exception):  # arrays have no truth value
        if one == other:
            return True
    with suppress(Exception):  # not everything can be pickled
        return joblib.hash(one) == joblib.hash(other)
    return False
