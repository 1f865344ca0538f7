"""P-values that allow for how many signals were tried, and what each signal then shows."""

from collections.abc import Sequence

import numpy as np

from backtester.evaluation.headline import FEWEST_DECISIONS, FEWEST_YEARS
from backtester.evaluation.inference import LEVEL, Estimate, too_steady
from backtester.evaluation.statement import Statement, as_sentence, what_is_ruled_out
from backtester.studying.figures import Beyond

SIGNIFICANT = 1 - LEVEL


def adjusted(p_values: Sequence[float]) -> np.ndarray:
    """Holm's: the chance of any false discovery is at most the level, however the signals are correlated.

    A signal without a p-value was tried too, and counts.
    """
    if len(p_values) == 1:  # spares a slow import
        return np.array(p_values)
    from statsmodels.stats.multitest import multipletests

    return np.where(np.isnan(p_values), np.nan, multipletests(np.nan_to_num(p_values, nan=1), method="holm")[1])


def is_too_short(years: float, decisions: int) -> bool:
    return years < FEWEST_YEARS or decisions < FEWEST_DECISIONS


def finding(
    rank: Estimate,
    specific: Estimate,
    adjusted_p: float,
    years: float,
    decisions: int,
    real: bool,
    tilt: str | None,
    beyond: Beyond | None,
) -> Statement:
    """A headline, and at most one sentence. `real` is whether the data are."""

    def found(headline: str, sentence: str) -> Statement:
        return Statement(headline=headline, sentence=sentence)

    if not decisions:
        return found(
            "Nothing to judge", "No decision has three companies with a return and scores that are not all equal."
        )
    if is_too_short(years, decisions):
        return found("Too short to judge", f"It rests on {decisions} decisions over {years:.1f} years.")
    if real and too_steady(rank, years):
        return found("A leak until shown otherwise", f"No real signal has an IC this steady (t = {rank.t:.0f}).")
    if adjusted_p < SIGNIFICANT:
        if rank.mean < 0:
            return found("It ranks backwards", "Low scores did better.")
        if specific.passes:
            return found("It ranks stocks, also after sector, beta, volatility and size", _novelty(beyond))
        towards = f" towards {tilt}" if tilt else ""
        return found(
            f"It may be a tilt{towards}", "The IC does not pass once sector, beta, volatility and size are taken out."
        )
    if rank.p_value < SIGNIFICANT:
        return found("Inconclusive", "Its IC would pass alone, but not as one of the signals tried.")
    if specific.passes:
        return found("Inconclusive", "The specific IC passes, and the rank IC does not.")
    return found("No evidence that it ranks stocks", as_sentence(what_is_ruled_out(rank)))


def _novelty(beyond: Beyond | None) -> str:
    if beyond is None or beyond.ic_t >= 2:
        return ""
    return f"But nothing is shown beyond {', '.join(beyond.correlations)}."
