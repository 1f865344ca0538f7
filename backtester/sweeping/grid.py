"""The variants of a sweep."""

import math
import re
from collections.abc import Iterable, Mapping
from itertools import islice, product
from typing import Any, NamedTuple, TypeAlias

from backtester.changes import parse_value
from backtester.errors import InputError

MAX_TRIALS = 1000
_TOO_MANY = f"A sweep holds at most {MAX_TRIALS:,} trials, seeds included. Vary fewer values."
_OUTER_COMMA = re.compile(r",(?![^\[{]*[\]}])")


Changes: TypeAlias = dict[str, Any]  # settings under dotted keys


class Grid(NamedTuple):
    varied: dict[str, list[Any]]  # the values of each key but the seed
    trials: list[Changes]


def grid(vary: Mapping[str, Any], seeds: Iterable[int]) -> Grid:
    """Every combination of the values, which may be typed as `5..15` or `a,b,c`."""
    axes = {key: _values(key, values) for key, values in {"seed": seeds, **vary}.items()}
    axes["seed"] = axes.pop("seed")  # last, as in the table
    if fixed := {"start", "end", "holdout"}.intersection(axes):
        raise InputError(f"All variants cover the same dates, so {min(fixed)} cannot vary. Make separate runs instead.")
    if "project" in axes:
        raise InputError("A sweep's trials count in one project, so project cannot vary. Make separate sweeps instead.")
    if math.prod(map(len, axes.values())) > MAX_TRIALS:
        raise InputError(_TOO_MANY)
    trials = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    return Grid({key: values for key, values in axes.items() if key != "seed"}, trials)


def _values(key: str, given: Any) -> list[Any]:
    if isinstance(given, str):
        given = (value for part in _OUTER_COMMA.split(given) if part.strip() for value in _expand(key, part))
    elif not isinstance(given, Iterable):
        given = [given]
    if len(listed := list(islice(given, MAX_TRIALS + 1))) > MAX_TRIALS:
        raise InputError(_TOO_MANY)
    values: list[Any] = []
    for value in (each.item() if hasattr(each, "item") else each for each in listed):
        if value not in values:  # a list or a table cannot be hashed
            values.append(value)
    if not values:
        raise InputError(f"{key} has no values to try. Write {key}=5..15 or {key}=a,b,c.")
    return values


def _expand(key: str, text: str) -> Iterable[Any]:
    if bounds := re.fullmatch(r"\s*(-?[\d.]*\d)\s*\.\.\s*(-?[\d.]+)\s*", text):
        low, high = map(parse_value, bounds.groups())
        if not (isinstance(low, int) and isinstance(high, int) and low <= high):
            raise InputError(f"{key}={text}: a range rises between whole numbers, as in 5..15. List others: 0.1,0.2.")
        return range(low, high + 1)
    return [parse_value(text)]
