"""How well the scores ranked what came next, whatever the portfolio made of them."""

from typing import Any

import numpy as np
import pandas as pd

from backtester.clustering.peers import relative_to_peers
from backtester.data.valuation import TRADING_DAYS
from backtester.evaluation.metrics import NO_VARIANCE
from backtester.scoring.schedule import snapshot_on
from backtester.scoring.timeline import Timeline
from backtester.scoring.walk_forward import Decision

MAX_T = 999  # an IC that never varies would have an infinite t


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
    """By decision: rank IC against the next period's returns, and against those less the peers' mean."""
    table = pd.DataFrame(np.nan, pd.DatetimeIndex([each.date for each in decisions]), ["rank_ic", "peer_rank_ic"])
    for row, decision in enumerate(decisions):
        if decision.date in timeline.next_returns:
            returns = timeline.next_returns[decision.date].reindex(decision.scores.index)
            table.iat[row, 0] = correlation(decision.scores.to_numpy(), returns.to_numpy())
            if decision.peers:
                relative = relative_to_peers(returns, decision.peers.groups)
                table.iat[row, 1] = correlation(decision.scores.to_numpy(), relative.to_numpy())
    return table


def summarise_ics(ics: pd.DataFrame) -> dict[str, float]:
    figures: dict[str, float] = {}
    for name in ("rank_ic", "peer_rank_ic"):
        figures[name], figures[f"{name}_t"] = mean_and_t(ics[name])
    return figures


def score_profile(timeline: Timeline, decisions: list[Decision]) -> dict[str, Any]:
    """Mean next-period return by score decile (lowest first), and what else the score is a bet on."""
    deciles, tilts = [], []
    history = timeline.history
    previous = pd.Series(dtype=float)
    for decision in decisions:
        scores, day = decision.scores, timeline.calendar.get_loc(decision.date)
        if len(scores) >= 10 and decision.date in timeline.next_returns:
            returns = timeline.next_returns[decision.date].reindex(scores.index).to_numpy()
            deciles.append([part.mean() for part in np.array_split(returns, 10)][::-1])
        year = history.adj_close[max(day - TRADING_DAYS, 0) : day + 1, history.tickers.get_indexer(scores.index)]
        volatility = pd.DataFrame(year[1:] / year[:-1]).std()
        size = snapshot_on(history, timeline.decisions, decision.date).ratios["market_cap"].reindex(scores.index)
        tilts.append(
            [
                correlation(scores.to_numpy(), other.to_numpy())
                for other in (volatility, size, previous.reindex(scores.index))
            ]
        )
        previous = scores
    volatility_tilt, size_tilt, persistence = pd.DataFrame(tilts).mean()
    return {
        "decile_returns": np.mean(deciles, axis=0) if deciles else [],
        "volatility_correlation": volatility_tilt,
        "size_correlation": size_tilt,
        "rank_persistence": persistence,
    }
