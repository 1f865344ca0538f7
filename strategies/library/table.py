"""Several signals side by side, for the strategies that combine them."""

from difflib import get_close_matches
from functools import cache
from typing import Annotated

import pandas as pd
from pydantic import AfterValidator, Field

from backtester import Snapshot, Strategy

from . import SIGNALS
from .signal import YEAR, Signal


def _known(names: list[str]) -> list[str]:
    for name in names:
        if name not in SIGNALS:
            nearest = ", ".join(get_close_matches(name, SIGNALS) or SIGNALS)
            raise ValueError(f"should name signals of the library, and '{name}' is none. Try: {nearest}")
    return names


Names = Annotated[list[str], Field(min_length=1), AfterValidator(_known)]


def days_needed(names: list[str] | None) -> int:
    """The longest history that a named signal needs. The whole library starts after a year, and the rest join later."""
    return max(_signal(name).history_days for name in names) if names else YEAR


def signal_table(past: Snapshot, names: list[str] | None) -> pd.DataFrame:
    """Universe x the named signals, or else all that the data support. One that scores nobody today is left out."""
    names = names or [name for name in SIGNALS if _supported(_signal(name), past)]
    table = pd.DataFrame({name: _signal(name).score(past) for name in names}, past.universe)
    return table.dropna(axis=1, how="all")


def _supported(signal: Strategy, past: Snapshot) -> bool:
    return not (isinstance(signal, Signal) and signal.lacks(past))


@cache
def _signal(name: str) -> Strategy:
    return SIGNALS[name]()
