"""Scores beside the returns that followed, as arrays of decisions x tickers that any number of signals can share."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from backtester.scoring.decision import Decision
from backtester.scoring.timeline import Timeline

THIN_COUNT = 30
NONE_LEFT = 0.02  # of a score's variance, once its tilts are taken out
SPARE_COMPANIES = 3  # beyond a regression's terms


class Panel:
    """`dates` are decisions of the timeline's schedule. NaN is unknown, and anything outside the day's universe."""

    def __init__(self, timeline: Timeline, dates: pd.DatetimeIndex) -> None:
        self.timeline, self.dates = timeline, dates
        self._periods = [timeline.schedule.periods[date] for date in dates]
        self._sections = [timeline.cross_section(date) for date in dates]
        self._tradable = np.array([section.tradable for section in self._sections])

    def scores(self, decisions: list[Decision]) -> np.ndarray:
        """Those of any of the panel's dates. A thin decision has none."""
        scores, tickers = np.full(self._tradable.shape, np.nan), self.timeline.history.tickers
        rows = self.dates.get_indexer([decision.date for decision in decisions])
        for row, decision, thin in zip(rows, decisions, thin_decisions(decisions), strict=True):
            if row >= 0 and not thin:
                scores[row, tickers.get_indexer(decision.scores.index)] = decision.scores.to_numpy()
        return scores

    @cached_property
    def returns(self) -> np.ndarray:
        """What a holder got from each decision's fill to the next one's."""
        return self._returns_to([period.next_fill for period in self._periods])

    def returns_over(self, days: int) -> np.ndarray:
        """What a holder got in so many trading days from each decision's fill."""
        ends = [period.fill and period.fill + days for period in self._periods]
        return self._returns_to([end if end and end < len(self.timeline.calendar) else None for end in ends])

    @cached_property
    def traits(self) -> dict[str, np.ndarray]:
        """What else a score may be a bet on, as known at each decision."""
        names = {"beta": "beta", "volatility": "volatility", "size": "market_cap"}
        return {
            trait: np.where(self._tradable, [getattr(section, name) for section in self._sections], np.nan)
            for trait, name in names.items()
        }

    @cached_property
    def sectors(self) -> np.ndarray:
        """Places in the history's `sector_names`; -1 if unknown."""
        return np.array([section.sector for section in self._sections])

    def specific_ics(self, scores: np.ndarray, returns: np.ndarray, also: Sequence[np.ndarray] = ()) -> np.ndarray:
        """By decision, the rank IC after both ranks are regressed on sector, and on the ranks of the traits and `also`.

        NaN where those explain nearly all of the score. With too few companies for them all, only sector is used.
        """
        columns, *pair = _paired_ranks(scores, returns)
        ranks, sectors = np.stack(pair, axis=2), self.sectors[:, columns]
        others = np.dstack([self._trait_ranks, *(np.nan_to_num(centred_ranks(each)) for each in also)])[:, columns]
        left = np.zeros(ranks.shape)
        for row, known in enumerate(~np.isnan(ranks[:, :, 0])):
            if known.sum() >= SPARE_COMPANIES:
                left[row, known] = _residuals(ranks[row, known], sectors[row, known], others[row, known])
        is_left = (left[:, :, 0] ** 2).sum(axis=1) > NONE_LEFT * np.nansum(ranks[:, :, 0] ** 2, axis=1)
        return np.where(is_left, _correlations(left[:, :, 0], left[:, :, 1]), np.nan)

    @cached_property
    def _trait_ranks(self) -> np.ndarray:
        """A company that lacks a trait stands in the middle."""
        return np.nan_to_num(np.dstack([centred_ranks(trait) for trait in self.traits.values()]))

    def _returns_to(self, ends: list[int | None]) -> np.ndarray:
        returns, valuation = np.full(self._tradable.shape, np.nan), self.timeline.valuation
        for row, tradable, period, end in zip(returns, self._tradable, self._periods, ends, strict=True):
            if period.fill is not None and end is not None:
                row[tradable] = valuation.returns(np.flatnonzero(tradable), period.fill, end).to_numpy()
        return returns


def thin_decisions(decisions: list[Decision]) -> np.ndarray:
    """Whether each scored under 30 companies, and under half as many as the fullest. It then counts in no figure."""
    counts = np.array([len(decision.scores) for decision in decisions])
    return (counts < THIN_COUNT) & (2 * counts < counts.max())


def rank_correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """By row, Spearman's correlation over the columns that have both; NaN for under three, or without variation."""
    _, first, second = _paired_ranks(first, second)
    correlations = _correlations(np.nan_to_num(first), np.nan_to_num(second))
    return np.where((~np.isnan(first)).sum(axis=1) >= 3, correlations, np.nan)


def centred_ranks(values: np.ndarray) -> np.ndarray:
    """Within each row, from -0.5 to 0.5 with a mean of 0. Ties share their mean rank, and NaN stays."""
    unknown = np.isnan(values)
    order = np.argsort(np.where(unknown, np.inf, values), axis=1)  # without NaN, numpy sorts several times as fast
    ordered, places = np.take_along_axis(values, order, axis=1), np.arange(values.shape[1], dtype=float)
    if (repeats := ordered[:, 1:] == ordered[:, :-1]).any():
        edge = np.zeros((len(values), 1), dtype=bool)
        first = np.maximum.accumulate(np.where(np.hstack([edge, repeats]), 0, places), axis=1)
        last = np.minimum.accumulate(np.where(np.hstack([repeats, edge]), np.inf, places)[:, ::-1], axis=1)[:, ::-1]
        places = (first + last) / 2
    count = np.maximum(values.shape[1] - unknown.sum(axis=1, keepdims=True), 1)
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (places - (count - 1) / 2) / count, axis=1)
    ranks[unknown] = np.nan
    return ranks


def _paired_ranks(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns that ever have both values, and in those, the ranks of each among the pairs."""
    unknown = np.isnan(first) | np.isnan(second)
    columns = np.flatnonzero(~unknown.all(axis=0))
    ranks = [centred_ranks(np.where(unknown, np.nan, each).take(columns, axis=1)) for each in (first, second)]
    return columns, ranks[0], ranks[1]


def _correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of each pair of rows, which have a mean of 0. NaN without variation."""
    scale = np.sqrt((first**2).sum(axis=1) * (second**2).sum(axis=1))
    return (first * second).sum(axis=1) / np.where(scale > 1e-12, scale, np.nan)


def _residuals(ranks: np.ndarray, sectors: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Companies x columns of `ranks`, less their least-squares fit on sector and `others`."""
    dummies = (sectors[:, None] == np.unique(sectors)).astype(float)
    for terms in (np.hstack([dummies, others[:, others.any(axis=0)]]), dummies):
        if len(ranks) >= terms.shape[1] + SPARE_COMPANIES:
            return ranks - terms @ np.linalg.lstsq(terms.T @ terms, terms.T @ ranks, rcond=1e-10)[0]
    return np.zeros(ranks.shape)
