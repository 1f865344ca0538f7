"""Quantile and spread books, kept side by side as the portfolios of one ledger."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from backtester.accounting.costs import CostModel
from backtester.accounting.ledger import Account, Ledger
from backtester.evaluation.inference import Estimate
from backtester.evaluation.panel import Panel
from backtester.portfolio.policy import Policy
from backtester.portfolio.ranking import Ranking
from backtester.portfolio.selection import share_of
from backtester.portfolio.weighting import BY_NAME

QUANTILES = 5
WEIGHTINGS = ("equal", "market_cap")


class Sorted(NamedTuple):
    """One day's companies and their scores, the highest first."""

    ranking: Ranking
    scores: np.ndarray

    def with_ties(self, start: int, stop: int) -> tuple[int, int]:
        """Places widened to hold all who tie with them, so that no tie-break decides a book."""
        if start == stop:
            return start, stop
        return int((self.scores > self.scores[start]).sum()), int((self.scores >= self.scores[stop - 1]).sum())

    def part(self, start: int, stop: int) -> Ranking:
        return Ranking(self.ranking.section, self.ranking.columns[:, start:stop])


Sorts = Mapping[pd.Timestamp, Sorted]


class Side(NamedTuple):
    rankings: Mapping[pd.Timestamp, Ranking]
    policy: Policy


Recipe = list[Side]  # one book; on a date when a side has nobody to hold, it is cash


def spread(sorts: Sorts, weighting: str, quantiles: int = QUANTILES) -> Recipe:
    """Long the top share and short the bottom one, each side as large as the account."""
    top, bottom = {}, {}
    for date, each in sorts.items():
        ranked = len(each.scores)
        count = max(share_of(ranked, 1 / quantiles), 1)
        (_, top_ends), (bottom_starts, _) = each.with_ties(0, count), each.with_ties(ranked - count, ranked)
        if top_ends > bottom_starts:  # one tie reaches both sides, and joins only one that would be empty without it
            above, below = bottom_starts, top_ends
            top_ends, bottom_starts = above or below, below if below < ranked else above or ranked
        top[date], bottom[date] = each.part(0, top_ends), each.part(bottom_starts, ranked)
    return [Side(side, Policy.of_everyone(BY_NAME[weighting], sign)) for side, sign in ((top, 1), (bottom, -1))]


def quantile(sorts: Sorts, weighting: str, number: int) -> Recipe:
    """Long one fifth; 0 has the lowest scores."""

    def part(each: Sorted) -> Ranking:
        cuts = np.linspace(len(each.scores), 0, QUANTILES + 1).round().astype(int)
        return each.part(*each.with_ties(cuts[number + 1], cuts[number]))

    return [Side({date: part(each) for date, each in sorts.items()}, Policy.of_everyone(BY_NAME[weighting]))]


def everyone(panel: Panel) -> Recipe:
    """All members at equal weight."""
    sections = {date: panel.timeline.cross_section(date) for date in panel.dates}
    rankings = {date: Ranking(each, np.flatnonzero(each.tradable)[None]) for date, each in sections.items()}
    return [Side(rankings, Policy.of_everyone(BY_NAME["equal"]))]


def free(account: Account) -> Account:
    return replace(account, costs=CostModel())


@dataclass(frozen=True)
class Kept:
    """One book's record, from the first decision at which it held anything until it last did. Empty if never."""

    values: pd.Series  # daily, from the capital
    traded: float  # the sum over fills of money traded, as a share of the account


def keep(recipes: Sequence[Recipe], panel: Panel, accounts: Sequence[Account], every: int = 1) -> list[list[Kept]]:
    """Accounts x recipes, trading at `every` so many decisions. All the accounts place the first one's orders."""
    timeline = panel.timeline
    periods = [period for date in panel.dates[::every] if (period := timeline.schedule.periods[date]).fill is not None]
    last = len(timeline.calendar) - 1
    ledgers = [Ledger(account, periods[0].day, len(recipes)) for account in accounts]
    invested = np.zeros((len(periods), len(recipes)), dtype=bool)
    for number, period in enumerate(periods):
        ledgers[0].advance(period.day)
        held = ledgers[0].weights
        weights = np.zeros(held.shape)
        for row, recipe in enumerate(recipes):
            if all(side.rankings.get(period.date) for side in recipe):
                sides = [policy.weights(rankings[period.date], held[row : row + 1]) for rankings, policy in recipe]
                weights[row] = sum(sides) if all(side.any() for side in sides) else 0
        invested[number] = weights.any(axis=1)
        for ledger in ledgers:
            ledger.advance(period.fill or last)
            ledger.rebalance(weights)

    starts, ends = np.array([each.day for each in periods]), np.array([*(each.fill for each in periods[1:]), last])
    spans = [slice(starts[each][0], ends[each][-1] + 1) if each.any() else slice(0) for each in invested.T]
    books = []
    for ledger, account in zip(ledgers, accounts, strict=True):
        ledger.advance(last)
        values = np.pad(ledger.values, [(periods[0].day, 0), (0, 0)])
        curves = [pd.Series(values[span, row], timeline.calendar[span]) for row, span in enumerate(spans)]
        curves = [curve * (account.capital / curve.iloc[0]) if len(curve) else curve for curve in curves]
        books.append([Kept(*each) for each in zip(curves, ledger.turnover, strict=True)])
    return books


def lead_over_cash(values: pd.Series, panel: Panel) -> Estimate:
    """Of a book's return less that of cash, from each of the panel's fills to the next."""
    timeline = panel.timeline
    fills = [fill for date in panel.dates if (fill := timeline.schedule.periods[date].fill) is not None]
    levels, cash = values.reindex(timeline.calendar[fills]).to_numpy(), timeline.valuation.cash_index[fills]
    return Estimate.of(levels[1:] / np.where(levels[:-1] > 0, levels[:-1], np.nan) - cash[1:] / cash[:-1])
