"""Three plain sentences on whether a result can be believed."""

from collections.abc import Iterator
from math import isfinite, isnan

import pandas as pd

from backtester.data.coverage import percent_down
from backtester.defaults import MIN_COVERAGE
from backtester.evaluation.intervals import Bounds
from backtester.evaluation.measurements import Measurements
from backtester.record import Record

MAX_P_VALUE = 0.05
MIN_T = 2.0
FEW_DECISIONS = 12
SUSPECT_SHARPE_LEAD = 0.35  # over equal weight: a Sharpe of 0.9 where all members earn 0.55
SUSPECT_RANK_IC = 0.15


class Verdict(Record):
    skill: bool
    headline: str
    text: str
    weaknesses: list[str]


def verdict(metrics: Measurements, decisions: pd.DataFrame, min_coverage: float) -> Verdict:
    """Skill takes both a luck test with p under 0.05 and a rank IC with t over 2."""
    p, t = metrics.luck.p_value, metrics.signal.rank_ic_t
    beats_luck, ranks_well = p < MAX_P_VALUE, t > MIN_T
    skill = beats_luck and ranks_well
    headline = "Evidence of skill" if skill else "Inconclusive" if beats_luck or ranks_well else "No evidence of skill"
    luck = (
        "there is no Sharpe ratio to test"
        if isnan(p)
        else (f"{'only ' * beats_luck}{p:.1%} of random portfolios under the same rules had a Sharpe ratio as high")
    )
    ranking = (
        "the rank IC cannot be tested"
        if isnan(t)
        else (
            f"the rank IC of {metrics.signal.rank_ic:.3f} is {'' if ranks_well else 'not '}reliably above zero "
            f"(t = {t:.1f})"
        )
    )
    weaknesses = list(_weaknesses(metrics, decisions, min_coverage))
    data = metrics.data
    coverage = (
        f"Prices covered {data.coverage:.1%} of members (at worst {data.lowest_coverage:.1%}), "
        f"and {data.share_scored:.1%} of the universe was scored"
    )
    sentences = [
        f"{headline}: {luck}, {'and' if beats_luck == ranks_well else 'but'} {ranking}.",
        _returns(metrics),
        coverage + (f"; note that {'; '.join(weaknesses)}." if weaknesses else "."),
    ]
    return Verdict(skill=skill, headline=headline, text=" ".join(sentences), weaknesses=weaknesses)


def _returns(metrics: Measurements) -> str:
    if metrics.strategy.ruined_on:
        return f"It was ruined on {metrics.strategy.ruined_on}: the account reached zero, and was closed."
    own, baseline = metrics.strategy.cagr, metrics.baseline.cagr
    if not (isfinite(own) and isfinite(baseline)):
        return "The run is too short for a yearly return."
    bounds = metrics.intervals
    sentence = f"It earned {own:.1%} a year against {baseline:.1%} for {metrics.baseline.words}"
    sentence += _lead(bounds.lead_over_baseline if bounds else None)
    if metrics.scored_names and metrics.baseline.words != "cash":
        sentence += f", and {metrics.scored_names.cagr:.1%} for those that it scored"
        sentence += _lead(bounds.lead_over_scored_names if bounds else None)
    return sentence + "."


def _lead(bounds: Bounds | None) -> str:
    if bounds is None:
        return ""
    return f" (95% interval for the lead: {100 * bounds.cagr[0]:+.1f} to {100 * bounds.cagr[1]:+.1f} points)"


def _weaknesses(metrics: Measurements, decisions: pd.DataFrame, min_coverage: float) -> Iterator[str]:
    data = metrics.data
    if data.simulated:
        yield "the data are simulated, and say nothing of real markets"
    elif _too_good(metrics):
        yield "a result this good is a leak until shown otherwise, so run `backtester audit`"
    if not data.has_membership:
        yield "there is no membership table, so every priced ticker counts and survivors may be over-represented"
    if data.undated_filings > 0:
        yield f"{max(data.undated_filings, 0.01):.0%} of filings are undated, and taken as known after 90 days"
    floor = max(min_coverage, MIN_COVERAGE)
    for column, what in (("coverage", "coverage"), ("share_scored", "the share scored")):
        low = decisions[decisions[column] < floor]
        if len(low):
            worst = low.loc[low[column].idxmin()]
            use = "" if low["traded"].any() else " used only for training"
            yield (
                f"{what} was under {floor:.0%} at {len(low)} decision{'s' * (len(low) > 1)}{use} "
                f"(down to {percent_down(worst[column])} on {worst['date']:%Y-%m-%d})"
            )
    if (count := metrics.decisions) < FEW_DECISIONS:
        yield f"it rests on only {count} decision{'s' * (count > 1)}"


def _too_good(metrics: Measurements) -> bool:
    lead = metrics.strategy.sharpe - metrics.equal_weight.sharpe
    return lead > SUSPECT_SHARPE_LEAD or metrics.signal.rank_ic > SUSPECT_RANK_IC
