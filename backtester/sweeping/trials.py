"""Judging a sweep: each trial's figures over the days that all share, and what the search as a whole shows."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from backtester.backtesting.backtest import Backtest
from backtester.evaluation.metrics import NO_VARIANCE, daily_returns, performance
from backtester.evaluation.signal import summarise_ics
from backtester.evaluation.summary import trading_figures
from backtester.sweeping.overfitting import deflated_sharpe, overfitting_probability

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Trial:
    """The little that a sweep keeps of one backtest."""

    values: pd.DataFrame  # strategy, equal_weight, cash and perhaps overlay, by day
    by_decision: pd.DataFrame  # rank_ic, peer_rank_ic, k, silhouette
    trading: dict[str, float]

    @classmethod
    def of(cls, backtest: Backtest, baseline: pd.Series, by_decision: pd.DataFrame, series: str) -> "Trial":
        cash = backtest.timeline.valuation.cash_index[-len(baseline) :]
        values = pd.DataFrame({"strategy": backtest.book.equity, "equal_weight": baseline, "cash": cash})
        if series == "overlay":  # a variant may turn it off
            values["overlay"] = (backtest.overlaid or backtest).book.equity
        return cls(values, by_decision, trading_figures(backtest.book))

    def excess(self, days: pd.DatetimeIndex, series: str, over: str) -> np.ndarray:
        values = self.values.loc[days]
        return daily_returns(values[series]) - daily_returns(values[over])

    def row(self, days: pd.DatetimeIndex) -> dict[str, float]:
        values = self.values.loc[days]
        rate = daily_returns(values["cash"])
        own = performance(values["strategy"], rate)
        row = {name: own[name] for name in ("cagr", "sharpe", "max_drawdown")} | summarise_ics(self.by_decision)
        row |= {
            "silhouette": self.by_decision["silhouette"].mean(),
            "volatility": own["volatility"],
            **self.trading,
        }
        if "overlay" in values:
            overlay = performance(values["overlay"], rate)
            row |= {f"overlay_{name}": overlay[name] for name in ("cagr", "sharpe", "max_drawdown")}
        return row


def price_of_searching(
    trials: list[Trial], days: pd.DatetimeIndex, best: int, tried: int, series: str
) -> dict[str, float]:
    """The deflated Sharpe is that of the lead over equal weight: any long book beats cash in a rising market."""
    leads = np.column_stack([trial.excess(days, series, over="equal_weight") for trial in trials])
    confidence, hurdle = deflated_sharpe(leads, best, tried)
    excess = np.column_stack([trial.excess(days, series, over="cash") for trial in trials])
    return {
        "deflated_sharpe": confidence,
        "hurdle": hurdle,
        "overfitting_probability": overfitting_probability(excess),
    }


def seed_noise(values: pd.Series, variants: pd.Series) -> dict[str, Any]:
    """One-way analysis of variance: do the variants differ by more than one variant's seeds do?"""
    from scipy.stats import f_oneway

    groups = values.dropna().groupby(variants)
    within, between = np.sqrt(groups.var().mean()), groups.mean().std()
    testable = groups.ngroups > 1 and within > NO_VARIANCE
    p_value = f_oneway(*(group for _, group in groups)).pvalue if testable else np.nan
    return {"between_variants": between, "between_seeds": within, "p_value": p_value}


def silhouette_choices(trials: list[Trial]) -> dict[int, int]:
    """In how many quarters each k had the best silhouette among those fitted."""
    table = pd.concat([trial.by_decision for trial in trials]).dropna(subset="silhouette")
    means = table.groupby([table.index, "k"])["silhouette"].mean()
    counts = pd.Series([k for _, k in means.groupby(level=0).idxmax()], dtype=int).value_counts().sort_index()
    return counts.to_dict()


def sweep_verdict(metrics: dict[str, Any]) -> str:
    """`metrics` is as saved: an undefined figure is None."""
    noise, what = metrics["seed_noise"]["sharpe"], " and ".join(metrics["varied"]) or "the variant"
    if noise["between_variants"] is None:
        sentences = ["There is no second variant to compare."]
    elif noise["between_seeds"] is None:
        sentences = [f"With one seed, the effect of {what} cannot be told from seed noise: add --seeds 3."]
    elif noise["p_value"] is None:
        sentences = [f"The seed changes nothing here, so any differences come from {what}, though they may be luck."]
    else:
        sentences = [
            f"Differences in Sharpe across {what} {'exceed' if noise['p_value'] < 1 - CONFIDENCE else 'do not exceed'} "
            f"seed noise: variants' means have a deviation of {noise['between_variants']:.3f}, and one variant's seeds "
            f"of {noise['between_seeds']:.3f} (p = {noise['p_value']:.3f})."
        ]
    if (confidence := metrics["deflated_sharpe"]) is not None:
        sentences.append(
            f"Counting all {metrics['trials']} trials, the best one's lead over equal weight "
            f"{'survives' if confidence >= CONFIDENCE else 'does not survive'} the search "
            f"(deflated Sharpe ratio {math.floor(100 * confidence) / 100:.2f}; {CONFIDENCE} is needed)."
        )
    if (probability := metrics["overfitting_probability"]) is not None:
        sentences.append(
            f"The best trial on one half of the history falls below the median on the other {probability:.0%} "
            "of the time, where pure noise gives 50%."
        )
    if metrics["provenance"]["simulated"]:
        sentences.append("The data are simulated.")
    return " ".join(sentences)
