"""Sector neutrality: a selection within each sector, and each sector's share of a side."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from backtester.errors import InputError
from backtester.portfolio.ranking import Ranking
from backtester.portfolio.selection import Selection, Share


class Part(NamedTuple):
    """Companies that are chosen among themselves."""

    ranking: Ranking
    in_gap: np.ndarray  # the columns of its members without a price
    selection: Selection
    share: float  # of each side


def by_sector(ranking: Ranking, selection: Selection, baseline_figures: np.ndarray) -> Iterator[Part]:
    """Each sector gets its share of `baseline_figures` among the tradable. Companies without a sector make one more.

    A sector with too few ranked companies to fill its sides passes its share to the others.
    """
    section, sectors = ranking.section, (ranking.section.sector + 1).astype(np.int16)
    sizes = np.bincount(sectors[ranking.columns[0]], minlength=sectors.max() + 1)
    eligible = np.bincount(sectors[ranking.columns[0, : ranking.eligible]], minlength=len(sizes))
    fillable = sizes >= bool(selection.top) + bool(selection.bottom)
    if ranking.eligible is not None:
        fillable &= ((eligible > 0) | (not selection.top)) & ((eligible < sizes) | (not selection.bottom))
    if not len(filled := np.flatnonzero(fillable)):
        return
    if selection.slots is not None and selection.slots < len(filled):
        raise InputError(
            f"portfolio.sector_neutral needs a position in each of {len(filled)} sectors, and max_positions is "
            f"{selection.slots}. Raise it."
        )
    shares = np.bincount(sectors, np.nan_to_num(baseline_figures) * section.tradable)[filled]
    grouped = np.take_along_axis(ranking.columns, sectors[ranking.columns].argsort(axis=1, kind="stable"), axis=1)
    rows = np.split(grouped, sizes.cumsum()[:-1], axis=1)
    tops, bottoms = _dealt(selection.top, sizes[filled]), _dealt(selection.bottom, sizes[filled])
    slots = _apportion(selection.slots, sizes[filled]) if selection.slots else [None] * len(filled)
    for n, sector in enumerate(filled):
        yield Part(
            Ranking(section, rows[sector], None if ranking.eligible is None else int(eligible[sector])),
            np.flatnonzero(section.in_gap & (sectors == sector)),
            replace(selection, top=tops[n], bottom=bottoms[n], slots=slots[n]),
            shares[n] / shares.sum(),
        )


def _dealt(count: int | Share, sizes: np.ndarray) -> Sequence[int | Share]:
    return [count] * len(sizes) if isinstance(count, Share) or not count else _apportion(count, sizes)


def _apportion(count: int, sizes: np.ndarray) -> list[int]:
    """One for each sector, and the rest of `count` to those furthest under their share by size."""
    due = min(count, sizes.sum()) * sizes / sizes.sum()
    given = np.maximum(np.floor(due), 1)
    while given.sum() > max(count, len(sizes)):
        given[np.argmax(np.where(given > 1, given - due, -np.inf))] -= 1
    given[np.argsort(given - due, kind="stable")[: max(round(due.sum() - given.sum()), 0)]] += 1
    return given.astype(int).tolist()
