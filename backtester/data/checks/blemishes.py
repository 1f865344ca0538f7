"""Blemishes look wrong, may be real, and stop nothing: jumps in prices or share counts, and stale prices."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from backtester.data.dataset import Dataset
from backtester.data.filings import UNDATED_DELAY, UNDATED_SHARES_DELAY

JUMP = 1.5
ADJUSTED_JUMP = 1.2  # on a day with a large adjustment, which is when vendors slip
LARGE_ADJUSTMENT = 1.05
COUNT_JUMP = 1.8  # a 2-for-1 split, less an ordinary change
SMALLEST_SPLIT = 1.2  # below it, a split cannot be told from a day's move or a dividend
STALE_DAYS = 10

Blemish = tuple[np.datetime64, str]  # its date and detail


def blemishes(dataset: Dataset, tickers: Iterable[str] | None = None) -> pd.DataFrame:
    """A row of `ticker, date, kind, detail` for each blemish of `tickers` (default: all), over the whole dataset.

    The kinds: `jump`, an adjusted close that moves by a factor beyond `JUMP`, or beyond `ADJUSTED_JUMP` on a day
    when the traded close moves otherwise, or as an unapplied split would;
    `split`, where traded closes and the splits table disagree; `share count`, one of 0 or less, or that moves
    beyond `COUNT_JUMP` net of splits; `stale price`, one close for `STALE_DAYS` priced days or more.
    """
    priced = dataset.adj_close.columns
    chosen = priced if tickers is None else priced.intersection(list(tickers))
    days, adjusted = dataset.adj_close.index.to_numpy(), dataset.adj_close.to_numpy()
    traded = None if dataset.raw_close is None else dataset.raw_close.to_numpy()
    all_splits = _by_ticker(dataset.splits, dataset.splits["date"], dataset.splits["ratio"])
    all_counts = _share_counts(dataset.fundamentals)

    rows = []
    for ticker, column in zip(chosen, priced.get_indexer(chosen), strict=True):
        splits = _Splits(*all_splits.get(ticker, (days[:0], np.empty(0))))
        closes = adjusted[:, column].copy()
        quoted = ~np.isnan(closes)
        basis = np.full(len(days), np.nan) if traded is None else traded[:, column] / closes
        known = ~np.isnan(basis)
        found = {
            "jump": _jumps(days[quoted], closes[quoted], basis[quoted], splits),
            "split": _split_mismatches(days[known], basis[known], splits),
            "stale price": _stale_runs(days[quoted], closes[quoted]),
        }
        if ticker in all_counts:
            found["share count"] = _share_count_jumps(*all_counts[ticker], splits=splits)
        rows += [(ticker, date, kind, detail) for kind in found for date, detail in found[kind]]
    types = {"ticker": "str", "date": "datetime64[ns]", "kind": "str", "detail": "str"}
    return pd.DataFrame(sorted(rows), columns=list(types)).astype(types)


class _Splits:
    def __init__(self, dates: np.ndarray, ratios: np.ndarray) -> None:
        self._dates, self._products = dates, np.cumprod(np.append(1.0, ratios))

    def until(self, days: np.ndarray) -> np.ndarray:
        """What one original share has become by each day."""
        return self._products[self._dates.searchsorted(days, "right")]

    def between(self, days: np.ndarray) -> np.ndarray:
        """The split ratio from each day to the next."""
        return _steps(self.until(days)) if len(self._dates) else np.ones(max(len(days) - 1, 0))


def _jumps(days: np.ndarray, closes: np.ndarray, basis: np.ndarray, splits: _Splits) -> Iterator[Blemish]:
    moves, ratios = _steps(closes), splits.between(days)
    unapplied = _beyond(ratios, SMALLEST_SPLIT) & ~_beyond(moves * ratios, 1.1)
    three_for_two = np.abs(moves * 1.5 - 1) < 0.02
    misadjusted = _beyond(moves, ADJUSTED_JUMP) & _beyond(_steps(basis), LARGE_ADJUSTMENT)
    for n in np.flatnonzero(_beyond(moves, JUMP) | misadjusted | unapplied | three_for_two):
        cause = f": the split of {ratios[n]:.4g} is not applied" if unapplied[n] else ""
        yield days[n + 1], f"adj_close moves {moves[n] - 1:+.0%}, from {closes[n]:.5g} to {closes[n + 1]:.5g}{cause}"


def _split_mismatches(days: np.ndarray, basis: np.ndarray, splits: _Splits) -> Iterator[Blemish]:
    """`basis` is traded over adjusted closes, which steps by the ratio at each split."""
    implied, listed = 1 / _steps(basis), splits.between(days)
    for n in np.flatnonzero(_beyond(implied / listed, SMALLEST_SPLIT)):
        says = "none (a spin-off?)" if listed[n] == 1 else f"{listed[n]:.4g}"
        yield days[n + 1], f"raw_close implies a split of {implied[n]:.3g}, and splits has {says}"


def _stale_runs(days: np.ndarray, closes: np.ndarray) -> Iterator[Blemish]:
    starts = np.flatnonzero(np.append(True, closes[1:] != closes[:-1]))
    lengths = np.append(starts[1:], len(closes)) - starts
    for start, length in zip(starts[lengths >= STALE_DAYS], lengths[lengths >= STALE_DAYS], strict=True):
        last = np.datetime_as_string(days[start + length - 1], "D")
        yield days[start + 1], f"adj_close stays at {closes[start]:.5g} for {length} days, until {last}"


def _share_count_jumps(
    known: np.ndarray, taken: np.ndarray, shares: np.ndarray, *, splits: _Splits
) -> Iterator[Blemish]:
    for n in np.flatnonzero(shares <= 0):
        yield known[n], f"shares is {shares[n]:,.0f}"
    known, taken, shares = known[shares > 0], taken[shares > 0], shares[shares > 0]
    changes = _steps(shares / splits.until(taken))
    for n in np.flatnonzero(_beyond(changes, COUNT_JUMP)):
        yield (
            known[n + 1],
            f"shares goes from {shares[n]:,.0f} to {shares[n + 1]:,.0f}: x{changes[n]:.3g} net of splits",
        )


def _share_counts(fundamentals: pd.DataFrame) -> dict[str, tuple[np.ndarray, ...]]:
    """By ticker: the day each count became known, the day it was taken, and the count."""
    counts = fundamentals[["ticker", "period_end", "filed", "shares"]].dropna(subset="shares")
    known, taken = (counts["filed"].fillna(counts["period_end"] + d) for d in (UNDATED_DELAY, UNDATED_SHARES_DELAY))
    return _by_ticker(counts, known, taken, counts["shares"])


def _by_ticker(table: pd.DataFrame, *columns: pd.Series) -> dict[str, tuple[np.ndarray, ...]]:
    arrays = [column.to_numpy() for column in columns]
    return {ticker: tuple(a[rows] for a in arrays) for ticker, rows in table.groupby("ticker").indices.items()}


def _steps(values: np.ndarray) -> np.ndarray:
    return values[1:] / values[:-1]


def _beyond(ratios: np.ndarray, factor: float) -> np.ndarray:
    return (ratios > factor) | (ratios < 1 / factor)
