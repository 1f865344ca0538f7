"""How well the scores ranked what came next, whatever the portfolio made of them."""

import numpy as np
import pandas as pd

from backtester.diagnostics import GROUP
from backtester.evaluation.inference import Estimate
from backtester.evaluation.panel import Panel, rank_correlations
from backtester.evaluation.tilts import main_tilt, trait_correlations
from backtester.record import UNKNOWN, Figure, Record
from backtester.scoring.decision import Decision


class RankICs(Record):
    """Means over decisions, each with its t."""

    rank_ic: Figure
    rank_ic_t: Figure
    peer_rank_ic: Figure  # within the groups that the strategy reported, if any
    peer_rank_ic_t: Figure

    @classmethod
    def of(cls, ics: pd.DataFrame) -> "RankICs":
        ic, peer_ic = Estimate.of(ics["rank_ic"]), Estimate.of(ics["peer_rank_ic"])
        return cls(rank_ic=ic.mean, rank_ic_t=ic.t, peer_rank_ic=peer_ic.mean, peer_rank_ic_t=peer_ic.t)


class Signal(RankICs):
    rank_ic_interval: tuple[Figure, Figure] = (UNKNOWN, UNKNOWN)
    specific_ic: Figure = UNKNOWN  # beyond sector, beta, volatility and size
    specific_ic_t: Figure = UNKNOWN
    detectable_ic: Figure = UNKNOWN  # the true IC that this run would find four times in five
    tilt: str | None = None  # in words, if one of those explains much of the score
    decile_returns: list[Figure]  # the mean over periods, the lowest scores first
    # Mean rank correlations of the score with what else it may be a bet on:
    volatility_correlation: Figure
    size_correlation: Figure
    rank_persistence: Figure  # with the score of the decision before


def rank_ics(panel: Panel, decisions: list[Decision]) -> pd.DataFrame:
    """By decision: Spearman's correlation of scores with returns, fill to fill, and with those less their group's."""
    scores, tickers = panel.scores(decisions), panel.timeline.history.tickers
    relative = np.full(scores.shape, np.nan)
    for row, decision in enumerate(decisions):
        if (groups := decision.diagnostics.columns.get(GROUP)) is not None:
            returns = pd.Series(np.where(np.isnan(scores[row]), np.nan, panel.returns[row]))
            relative[row] = returns - returns.groupby(groups.reindex(tickers).array).transform("mean")
    ics = {"rank_ic": rank_correlations(scores, panel.returns), "peer_rank_ic": rank_correlations(scores, relative)}
    return pd.DataFrame(ics, panel.dates)


def quantile_means(scores: np.ndarray, returns: np.ndarray, quantiles: int) -> np.ndarray:
    """The mean return of each equal share of the companies, the lowest scores first.

    Tied scores share their mean return, and a company on a boundary counts in part on each side.
    """
    _, level, counts = np.unique(scores, return_inverse=True, return_counts=True)
    companies, sums = np.append(0, counts.cumsum()), np.append(0, np.bincount(level, returns).cumsum())
    cuts = np.linspace(0, len(scores), quantiles + 1)
    return np.diff(np.interp(cuts, companies, sums)) / np.diff(cuts)


def describe_signal(panel: Panel, decisions: list[Decision]) -> tuple[Signal, pd.DataFrame]:
    """The figures, and the ICs by decision."""
    scores = panel.scores(decisions)
    ics = rank_ics(panel, decisions).assign(specific_ic=panel.specific_ics(scores, panel.returns))
    ic, specific = Estimate.of(ics["rank_ic"]), Estimate.of(ics["specific_ic"])
    deciles = [
        quantile_means(own[known], returns[known], 10)
        for own, returns, known in zip(scores, panel.returns, ~np.isnan(scores + panel.returns), strict=True)
        if known.sum() >= 3  # as for a correlation
    ]
    correlations = trait_correlations(panel, scores)
    signal = Signal(
        **dict(RankICs.of(ics)),
        rank_ic_interval=ic.interval,
        specific_ic=specific.mean,
        specific_ic_t=specific.t,
        detectable_ic=ic.detectable,
        tilt=main_tilt(panel, scores, correlations),
        decile_returns=np.mean(deciles, axis=0).tolist() if deciles else [],
        volatility_correlation=correlations["volatility"],
        size_correlation=correlations["size"],
        rank_persistence=Estimate.of(rank_correlations(scores[1:], scores[:-1])).mean,
    )
    return signal, ics
