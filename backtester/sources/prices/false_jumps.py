"""Mending the adjusted closes that Yahoo gets wrong on some days of a spin-off or a large dividend."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

# All three are logarithms of a day's growth.
JUMP = 0.15
DISAGREEMENT = 0.1
AGREEMENT = 0.01
DAYS_AROUND = 3


class Repair(NamedTuple):
    date: pd.Timestamp
    was: float  # the day's return
    now: float
    source: str


def repaired(quotes: pd.DataFrame, witnesses: Mapping[str, pd.DataFrame]) -> tuple[pd.DataFrame, list[Repair]]:
    """`quotes` without its false jumps, and what was changed. Earlier adjusted closes are rescaled.

    A jump is false if no witness confirms it, and a witness or the split-adjusted close moved far less. A wrong
    adjustment adds a move, so the calmest account is taken. A witness counts only if it agrees on the days around.
    """
    moves = np.log(quotes["adj_close"]).diff()
    if not len(jumps := np.flatnonzero(moves.abs() > JUMP).tolist()):
        return quotes, []
    closes = np.log(quotes["raw_close"]).diff() + np.log(quotes["split"])
    others = {name: np.log(other["adj_close"].reindex(quotes.index)).diff() for name, other in witnesses.items()}
    repairs, scale = [], np.ones(len(quotes))
    for row in jumps:
        move = moves.iloc[row]
        accounts = {name: other.iloc[row] for name, other in others.items() if _agrees_around(moves, other, row)}
        if any(abs(account - move) < DISAGREEMENT for account in accounts.values()):
            continue
        accounts["close"] = closes.iloc[row]
        calmer = {name: a for name, a in accounts.items() if abs(a) < abs(move) and abs(a - move) >= DISAGREEMENT}
        if calmer:
            source = min(calmer, key=lambda name: round(abs(calmer[name]), 4))
            scale[:row] *= np.exp(move - calmer[source])
            repairs.append(Repair(quotes.index[row], np.expm1(move), np.expm1(calmer[source]), source))
    return quotes.assign(adj_close=quotes["adj_close"] * scale), repairs


def _agrees_around(moves: pd.Series, other: pd.Series, row: int) -> bool:
    """Not so for another company, nor for a source that shows a real jump a day early or late."""
    around = slice(max(row - DAYS_AROUND, 1), row + DAYS_AROUND + 1)
    misses = (moves.iloc[around] - other.iloc[around]).abs().drop(moves.index[row])
    return len(misses) >= DAYS_AROUND and bool((misses < AGREEMENT).all())
