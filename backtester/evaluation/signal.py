"""How well the scores ranked what came next, whatever the portfolio made of them."""

import numpy as np
import pandas as pd

from backtester.diagnostics import GROUP
from backtester.evaluation.performance import NO_VARIANCE
from backtester.record import Figure, Record
from backtester.scoring.decision import Decision
from backtester.scoring.timeline import Timeline

MAX_T = 999  # an IC that never varies would have an infinite t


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


def rank_ics(timeline: Timeline, decisions: list[Decision]) -> pd.DataFrame:
    """By decision: Spearman's correlation of scores with the period's returns, and with those less their group's."""
    table = pd.DataFrame(np.nan, pd.DatetimeIndex([each.date for each in decisions]), ["rank_ic", "peer_rank_ic"])
    for row, decision in enumerate(decisions):
        if decision.date in timeline.next_returns:
            returns = timeline.next_returns[decision.date].reindex(decision.scores.index)
            table.iat[row, 0] = correlation(decision.scores.to_numpy(), returns.to_numpy())
            if (groups := decision.diagnostics.columns.get(GROUP)) is not None:
                relative = returns - returns.groupby(groups.reindex(returns.index).array).transform("mean")
                table.iat[row, 1] = correlation(decision.scores.to_numpy(), relative.to_numpy())
    return table


def describe_signal(timeline: Timeline, decisions: list[Decision], ics: pd.DataFrame) -> Signal:
    """`ics` is what `rank_ics` gave."""
    deciles, tilts = [], []
    previous = pd.Series(dtype=float)
    for decision in decisions:
        scores, section = decision.scores, timeline.cross_section(decision.date)
        if len(scores) >= 10 and decision.date in timeline.next_returns:
            returns = timeline.next_returns[decision.date].reindex(scores.index).to_numpy()
            deciles.append([part.mean() for part in np.array_split(returns, 10)][::-1])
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
