"""How well the scores ranked what came next, whatever the portfolio made of them."""

from itertools import compress

import numpy as np
import pandas as pd

from backtester.diagnostics import GROUP
from backtester.evaluation.performance import NO_VARIANCE
from backtester.record import Figure, Record
from backtester.scoring.decision import Decision
from backtester.scoring.timeline import Timeline

MAX_T = 999  # an IC that never varies would have an infinite t
THIN_COUNT = 30


class RankICs(Record):
    """Means over decisions, each with its t."""

    rank_ic: Figure
    rank_ic_t: Figure
    peer_rank_ic: Figure  # within the groups that the strategy reported, if any
    peer_rank_ic_t: Figure

    @classmethod
    def of(cls, ics: pd.DataFrame) -> "RankICs":
        (ic, t), (peer_ic, peer_t) = mean_and_t(ics["rank_ic"]), mean_and_t(ics["peer_rank_ic"])
        return cls(rank_ic=ic, rank_ic_t=t, peer_rank_ic=peer_ic, peer_rank_ic_t=peer_t)


class Signal(RankICs):
    decile_returns: list[Figure]  # the mean over periods, the lowest scores first
    # Mean rank correlations of the score with what else it may be a bet on:
    volatility_correlation: Figure
    size_correlation: Figure
    rank_persistence: Figure  # with the score of the decision before


def correlation(first: np.ndarray, second: np.ndarray, ranked: bool = True) -> float:
    """Spearman's (or Pearson's) over the pairs that are known; NaN for under three, or without variation."""
    from scipy.stats import rankdata

    pairs = np.array([first, second], dtype=float)
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    if pairs.shape[1] < 3 or not np.ptp(pairs, axis=1).all():
        return np.nan
    return float(np.corrcoef(rankdata(pairs, axis=1) if ranked else pairs)[0, 1])


def mean_and_t(values: pd.Series) -> tuple[float, float]:
    """Periods do not overlap, so the plain standard error serves."""
    error = values.std() / np.sqrt(max(values.count(), 1))
    return values.mean(), float(np.clip(values.mean() / max(error, NO_VARIANCE), -MAX_T, MAX_T))


def thin_decisions(decisions: list[Decision]) -> np.ndarray:
    """Whether each scored under 30 companies, and under half as many as the fullest. It then counts in no figure."""
    counts = np.array([len(decision.scores) for decision in decisions])
    return (counts < THIN_COUNT) & (2 * counts < counts.max())


def rank_ics(timeline: Timeline, decisions: list[Decision]) -> pd.DataFrame:
    """By decision: Spearman's correlation of scores with returns, fill to fill, and with those less their group's."""
    table = pd.DataFrame(np.nan, pd.DatetimeIndex([each.date for each in decisions]), ["rank_ic", "peer_rank_ic"])
    for row, (decision, thin) in enumerate(zip(decisions, thin_decisions(decisions), strict=True)):
        if decision.date in timeline.holding_returns and not thin:
            returns = timeline.holding_returns[decision.date].reindex(decision.scores.index)
            table.iat[row, 0] = correlation(decision.scores.to_numpy(), returns.to_numpy())
            if (groups := decision.diagnostics.columns.get(GROUP)) is not None:
                relative = returns - returns.groupby(groups.reindex(returns.index).array).transform("mean")
                table.iat[row, 1] = correlation(decision.scores.to_numpy(), relative.to_numpy())
    return table


def quantile_means(scores: np.ndarray, returns: np.ndarray, quantiles: int) -> np.ndarray:
    """The mean return of each equal share of the companies, the lowest scores first.

    Tied scores share their mean return, and a company on a boundary counts in part on each side.
    """
    _, level, counts = np.unique(scores, return_inverse=True, return_counts=True)
    companies, sums = np.append(0, counts.cumsum()), np.append(0, np.bincount(level, returns).cumsum())
    cuts = np.linspace(0, len(scores), quantiles + 1)
    return np.diff(np.interp(cuts, companies, sums)) / np.diff(cuts)


def describe_signal(timeline: Timeline, decisions: list[Decision], ics: pd.DataFrame) -> Signal:
    """`ics` is what `rank_ics` gave."""
    deciles, tilts = [], []
    previous = pd.Series(dtype=float)
    for decision in compress(decisions, ~thin_decisions(decisions)):
        scores, section = decision.scores, timeline.cross_section(decision.date)
        if decision.date in timeline.holding_returns:
            returns = timeline.holding_returns[decision.date].reindex(scores.index).to_numpy()
            if (known := ~np.isnan(returns)).sum() >= 3:  # as for a correlation
                deciles.append(quantile_means(scores.to_numpy()[known], returns[known], 10))
        columns = timeline.history.tickers.get_indexer(scores.index)
        others = section.volatility[columns], section.market_cap[columns], previous.reindex(scores.index).to_numpy()
        tilts.append([correlation(scores.to_numpy(), other) for other in others])
        previous = scores
    volatility_tilt, size_tilt, persistence = pd.DataFrame(tilts).mean()
    return Signal(
        **dict(RankICs.of(ics)),
        decile_returns=np.mean(deciles, axis=0).tolist() if deciles else [],
        volatility_correlation=volatility_tilt,
        size_correlation=size_tilt,
        rank_persistence=persistence,
    )
