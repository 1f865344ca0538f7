"""A row of figures for each decision: `decisions.csv`."""

import numpy as np
import pandas as pd

from backtester.backtesting.backtest import Backtest
from backtester.diagnostics import GROUP
from backtester.scoring.decision import Decision

OWN_COLUMNS = [
    *("date", "traded", "members", "priced", "coverage"),
    *("scored", "share_scored", "positions", "rank_ic", "peer_rank_ic", "specific_ic"),
]
STANDING_DIAGNOSTICS = ["k", "silhouette", "stability"]  # the file has these, if only empty


def decision_table(backtest: Backtest, ics: pd.DataFrame) -> pd.DataFrame:
    """Those used only for training are listed too. The strategy's diagnostic figures are the last columns."""
    walk = backtest.walk
    rows = [(each.date, False, 0 if each.features is None else len(each.features)) for each in walk.training_only]
    rows += [(each.date, True, len(each.scores)) for each in walk.decisions]
    table = pd.DataFrame(rows, columns=["date", "traded", "scored"])
    table = table.join(backtest.timeline.coverage, on="date").join(ics, on="date")
    offered = [max(backtest.timeline.cross_section(date).tradable.sum(), 1) for date in table["date"]]
    table["share_scored"] = table["scored"] / offered  # what the universe's filters leave out is not missing
    table.loc[table["traded"], "positions"] = backtest.book.sizes

    decisions = [*walk.training_only, *walk.decisions]
    figures = diagnostic_figures(decisions)
    figures["stability"] = figures["stability"].fillna(pd.Series(_group_stability(decisions), figures.index))
    return table[OWN_COLUMNS].join(figures, on="date")


def diagnostic_figures(decisions: list[Decision]) -> pd.DataFrame:
    """Dates x the numbers that the strategy reported."""
    table = pd.DataFrame([each.diagnostics.figures for each in decisions], [each.date for each in decisions])
    return table.reindex(columns=list(dict.fromkeys([*STANDING_DIAGNOSTICS, *table])))


def _group_stability(decisions: list[Decision]) -> list[float]:
    """The adjusted Rand index of each decision's groups against the last one's, over the companies in both."""
    stability, previous = [], None
    for decision in decisions:
        groups = decision.diagnostics.columns.get(GROUP)
        stability.append(np.nan if groups is None or previous is None else agreement(groups, previous))
        previous = groups
    return stability


def agreement(first: pd.Series, second: pd.Series) -> float:
    """(Pairs together in both - those expected by chance) / (the mean of the pairs together in each - the same)."""
    ours, theirs = (pd.factorize(groups)[0] for groups in first.dropna().align(second.dropna(), join="inner"))
    if not len(ours):
        return np.nan
    both, in_ours, in_theirs, every = map(_pairs_together, (ours * len(ours) + theirs, ours, theirs, 0 * ours))
    if both == in_ours == in_theirs:
        return 1.0
    expected = in_ours * in_theirs / every
    return (both - expected) / ((in_ours + in_theirs) / 2 - expected)


def _pairs_together(groups: np.ndarray) -> int:
    sizes = np.unique(groups, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2
