"""How much a spread's t depends on choices that a researcher could have made otherwise."""

from itertools import product

import numpy as np

from backtester.accounting.ledger import Account
from backtester.portfolio.ranking import Ranking
from backtester.studying.books import WEIGHTINGS, free, keep, lead_over_cash, spread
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
    panel, rankings = signal.panel, {False: signal.rankings}
    if len(panel.timeline.history.sector_names) > 1:
        rankings[True] = {date: within_sectors(each) for date, each in signal.rankings.items()}
    grid = list(product(QUANTILES, WEIGHTINGS, rankings))
    recipes = [spread(rankings[neutral], weighting, quantiles) for quantiles, weighting, neutral in grid]
    return [
        Choice(quantiles=quantiles, weighting=weighting, sector_neutral=neutral, schedule=schedule, t=t)
        for schedule, every in SCHEDULES[panel.timeline.schedule.rebalance].items()
        for (quantiles, weighting, neutral), book in zip(
            grid, *keep(recipes, panel, [free(account)], every), strict=True
        )
        if np.isfinite(t := lead_over_cash(book.values, panel).t)
    ]


def within_sectors(ranking: Ranking) -> Ranking:
    """Ordered by each company's percentile in its sector, so that every sector has its share of each quantile."""
    sectors = ranking.section.sector[ranking.columns[0]] + 1
    sizes, places = np.bincount(sectors), np.empty(len(sectors))
    places[sectors.argsort(kind="stable")] = np.arange(len(sectors))
    percentiles = (places - (sizes.cumsum() - sizes)[sectors] + 0.5) / sizes[sectors]
    return Ranking(ranking.section, ranking.columns[:, percentiles.argsort(kind="stable")])
