"""Python values as TOML, and back, exactly. What TOML lacks is a table of one tag, as in `{ "$tuple" = [1, 2] }`."""

import datetime
import enum
import pkgutil
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from backtester.changes import NONE, UNSAVED
from backtester.errors import InputError
from backtester.runtime.user_code import ENTRY

_READERS: dict[str, Callable[[Any], Any]] = {
    NONE: lambda _: None,
    "$tuple": tuple,
    "$set": set,
    "$frozenset": frozenset,
    "$dict": dict,
    "$range": lambda parts: range(*parts),
    "$path": Path,
    "$decimal": Decimal,
    "$timestamp": pd.Timestamp,
    "$timedelta": lambda parts: datetime.timedelta(*parts),
    "$numpy": lambda parts: np.array(parts[1], parts[0])[()],
    "$import": pkgutil.resolve_name,
    "$enum": lambda parts: _class_with("__members__", parts[0])(parts[1]),
    "$estimator": lambda parts: _class_with("get_params", parts[0])(**parts[1]),
}
_TAGS = {*_READERS, UNSAVED}


def encode(value: Any, home: str = ENTRY) -> Any:
    """`value` in TOML's types. The module `home` is the strategy's file, which a rerun imports as `ENTRY`."""
    kind = type(value)

    def each(items: Any) -> list[Any]:
        return [encode(item, home) for item in items]

    if kind in (bool, int, float, str, datetime.date) or (kind in (datetime.datetime, datetime.time) and _naive(value)):
        return value
    if kind is list:
        return each(value)
    if kind is dict and all(type(key) is str and key not in _TAGS for key in value):
        return dict(zip(value, each(value.values()), strict=True))
    if address := _address(value, home):
        return {"$import": address}
    tag, parts = _taken_apart(value)
    return {tag: encode(parts, home)}


def _taken_apart(value: Any) -> tuple[str, Any]:
    """A tag, and what its reader needs. Subclasses may behave otherwise, so types are matched exactly."""
    kind = type(value)
    if value is None:
        return NONE, True
    if kind is tuple:
        return "$tuple", list(value)
    if kind in (set, frozenset):
        return f"${kind.__name__}", sorted(value, key=repr)
    if kind is dict:
        return "$dict", [list(pair) for pair in value.items()]
    if kind is range:
        return "$range", [value.start, value.stop, value.step]
    if isinstance(value, Path):
        return "$path", str(value)
    if kind is Decimal:
        return "$decimal", str(value)
    if kind is pd.Timestamp and _naive(value):
        return "$timestamp", value.isoformat()
    if kind is datetime.timedelta:
        return "$timedelta", [value.days, value.seconds, value.microseconds]
    if (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.char in "?bhilqBHILQefdUMm":
        return "$numpy", [str(value.dtype), value.tolist()]
    if isinstance(value, enum.Enum):
        return "$enum", [kind, value.value]
    with suppress(AttributeError, TypeError):
        parameters = value.get_params(deep=False)
        if vars(kind(**parameters)).keys() == vars(value).keys():  # a fitted one has more
            return "$estimator", [kind, parameters]
    return UNSAVED, f"a value of type {kind.__name__}"


def _naive(moment: datetime.datetime | datetime.time) -> bool:
    return moment.tzinfo is None


def _address(value: Any, home: str) -> str | None:
    """Where another process would find this class or function."""
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if not (callable(value) and isinstance(module, str) and isinstance(name, str)):
        return None
    with suppress(AttributeError, ImportError, ValueError):
        if pkgutil.resolve_name(f"{module}:{name}") is value:
            return f"{ENTRY}:{name}" if module == home else None if module == "__main__" else f"{module}:{name}"
    return None


def decode(value: Any, key: str) -> Any:
    """Undo `encode`; other values pass unchanged. An error names the setting, `key`."""
    if type(value) is list:
        return [decode(item, key) for item in value]
    if type(value) is not dict:
        return value
    if UNSAVED in value:
        raise InputError(
            f"This config cannot repeat its run: {key} held {value[UNSAVED]}, which could not be saved. "
            "Give it again from Python, or build it in the strategy's file."
        )
    if _TAGS.isdisjoint(value):
        return {name: decode(item, f"{key}.{name}") for name, item in value.items()}
    if len(value) > 1:
        raise InputError(f"{key} is one saved value, and cannot be changed in part. Give it whole.")
    [(tag, parts)] = value.items()
    parts = decode(parts, key)
    try:
        return _READERS[tag](parts)
    except (ImportError, AttributeError, LookupError, TypeError, ValueError, ArithmeticError) as error:
        raise InputError(f"{key} could not be rebuilt from its {tag}: {error}. Give it again.") from None


def _class_with(attribute: str, kind: Any) -> type:
    """A config may make enums and estimators, but not call whatever it names."""
    if not (isinstance(kind, type) and hasattr(kind, attribute)):
        raise TypeError(f"{kind!r} is no such class")
    return kind


def is_whole(encoded: Any) -> bool:
    """Whether `encode` lost nothing."""
    if isinstance(encoded, dict):
        return UNSAVED not in encoded and all(map(is_whole, encoded.values()))
    return not isinstance(encoded, list) or all(map(is_whole, encoded))


def assignment(key: str, encoded: Any) -> str:
    """One line of TOML. Tables are inline, because headed ones would change the order of the keys."""
    import tomli_w

    def inline(value: Any) -> str:
        if isinstance(value, dict):
            return f"{{ {', '.join(assignment(*pair) for pair in value.items())} }}"
        if isinstance(value, list):
            return f"[{', '.join(map(inline, value))}]"
        return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")

    return tomli_w.dumps({key: 0}).removesuffix("0\n") + inline(encoded)
