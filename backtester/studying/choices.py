"""How much a spread's t depends on choices that a researcher could have made otherwise."""

from itertools import product

import numpy as np
import pandas as pd

from backtester.accounting.ledger import Account
from backtester.portfolio.ranking import Ranking
from backtester.studying.books import WEIGHTINGS, Sorted, free, keep, lead_over_cash, spread
from backtester.studying.figures import Choice
from backtester.studying.subjects import Scored

QUANTILES = (3, 5, 10)
# By the study's schedule: the slower ones that are tried, and how many of its decisions each spans.
SCHEDULES = {
    "weekly": {"weekly": 1, "4 weeks": 4, "13 weeks": 13},
    "monthly": {"monthly": 1, "quarterly": 3, "yearly": 12},
    "quarterly": {"quarterly": 1, "half-yearly": 2, "yearly": 4},
    "yearly": {"yearly": 1},
}


def choices(signal: Scored, account: Account) -> list[Choice]:
    """Every combination that the data allow, before costs."""
    panel, sorts = signal.panel, {False: signal.sorts}
    if len(panel.timeline.history.sector_names) > 1:
        sorts[True] = {date: within_sectors(each) for date, each in signal.sorts.items()}
    grid = list(product(QUANTILES, WEIGHTINGS, sorts))
    recipes = [spread(sorts[neutral], weighting, quantiles) for quantiles, weighting, neutral in grid]
    found = []
    for schedule, every in SCHEDULES[panel.timeline.schedule.rebalance].items():
        (books,) = keep(recipes, panel, [free(account)], every)
        found += [
            Choice(quantiles=quantiles, weighting=weighting, sector_neutral=neutral, schedule=schedule, t=t)
            for (quantiles, weighting, neutral), book in zip(grid, books, strict=True)
            if np.isfinite(t := lead_over_cash(book.values, panel).t)
        ]
    return found


def within_sectors(day: Sorted) -> Sorted:
    """Scored by each company's percentile in its sector, so that every sector has its share of each quantile."""
    ranking = day.ranking
    sectors = ranking.section.sector[ranking.columns[0]] + 1
    places = pd.Series(day.scores).groupby(sectors).rank().to_numpy()
    percentiles = (places - 0.5) / np.bincount(sectors)[sectors]
    order = (-percentiles).argsort(kind="stable")
    return Sorted(Ranking(ranking.section, ranking.columns[:, order]), percentiles[order])
