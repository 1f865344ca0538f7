"""A few plain sentences on whether a sweep's variants differ, and whether its best can be believed."""

from collections.abc import Mapping
from math import floor, isnan

import numpy as np
import pandas as pd

from backtester.evaluation.performance import NO_VARIANCE
from backtester.evaluation.statement import Statement
from backtester.record import Figure, Record

CONFIDENCE = 0.95


class SeedNoise(Record):
    """Sample deviations of a figure, and the p-value of their ratio."""

    between_variants: Figure
    between_seeds: Figure
    p_value: Figure

    @classmethod
    def of(cls, values: pd.Series, variants: pd.Series) -> "SeedNoise":
        """One-way analysis of variance: do the variants differ by more than one variant's seeds do?"""
        from scipy.stats import f_oneway

        groups = values.dropna().groupby(variants)
        within, between = np.sqrt(groups.var().mean()), groups.mean().std()
        testable = groups.ngroups > 1 and within > NO_VARIANCE
        p_value = f_oneway(*(group for _, group in groups)).pvalue if testable else np.nan
        return cls(between_variants=between, between_seeds=within, p_value=p_value)


def sweep_verdict(
    best: Mapping[str, object],
    keys: list[str],
    trials: int,
    trails: bool,
    noise: SeedNoise,
    confidence: float,
    overfitting: float,
    simulated: bool,
) -> Statement:
    """`best` is the settings of the trial with the highest Sharpe ratio, which `trails` its baseline or not.

    `noise` is that of the Sharpe ratio, and `confidence` the deflated Sharpe ratio.
    """
    what = " and ".join(keys) or "the variant"
    if isnan(noise.between_variants):
        evidence = ["There is no second variant to compare."]
    elif isnan(noise.between_seeds):
        evidence = [f"With one seed, the effect of {what} cannot be told from seed noise, if any: add --seeds 3."]
    elif isnan(noise.p_value):
        evidence = [f"The seed changes nothing here, so any differences come from {what}, though they may be luck."]
    else:
        evidence = [
            f"Differences in Sharpe across {what} {'exceed' if noise.p_value < 1 - CONFIDENCE else 'do not exceed'} "
            f"seed noise: variants' means have a deviation of {noise.between_variants:.3f}, and one variant's seeds "
            f"of {noise.between_seeds:.3f} (p = {noise.p_value:.3f})."
        ]
    if trails:
        headline = "The best trial trails its baseline in mean daily return"
    elif isnan(confidence):
        headline = "The best trial cannot be tested against the search"
    else:
        survives = "survives" if confidence >= CONFIDENCE else "does not survive"
        headline = f"The best trial's lead over its baseline {survives} the search"
        deflated = floor(100 * confidence) / 100
        evidence.insert(
            0, f"Counting all {trials} trials, its deflated Sharpe ratio is {deflated:.2f}; {CONFIDENCE} is needed."
        )
    if not isnan(overfitting):
        evidence.append(
            f"The best trial on one half of the history falls below the median on the other {overfitting:.0%} "
            "of the time, where pure noise gives 50%."
        )
    settings = ", ".join(f"{key} = {value}" for key, value in best.items())
    return Statement(
        headline=headline,
        sentence=f"The highest Sharpe ratio is at {settings}." * bool(best),
        evidence=evidence,
        caveats=["The data are simulated."] * simulated,
    )
