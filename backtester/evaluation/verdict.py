"""A few plain sentences on whether a result can be believed, and on what it could have seen."""

from collections.abc import Iterator
from math import isfinite, isnan
from typing import Any

import pandas as pd
from pydantic import model_validator

from backtester.data.coverage import percent_down
from backtester.defaults import MIN_COVERAGE
from backtester.evaluation.headline import FEWEST_DECISIONS, FEWEST_YEARS, Evidence, Headline
from backtester.evaluation.inference import Estimate, too_steady
from backtester.evaluation.intervals import Bounds
from backtester.evaluation.measurements import Measurements
from backtester.evaluation.statement import Statement, as_sentence, what_is_ruled_out
from backtester.evaluation.wider import Wider

SUSPECT_SHARPE_LEAD = 0.35  # over equal weight: a Sharpe of 0.9 where all members earn 0.55
SUSPECT_RANK_IC = 0.15


class Verdict(Statement):
    skill: bool
    text: str  # all the parts, as one paragraph
    weaknesses: list[str]  # the clauses behind the alarms and caveats
    wider: Wider | None = None  # if the ranking works, and the portfolio does not show it

    @model_validator(mode="before")
    @classmethod
    def _stored_without_parts(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Such a verdict has only its paragraph, all of which then follows the headline."""
        if "sentence" in given:
            return given
        return given | {"sentence": as_sentence(given["text"].removeprefix(f"{given['headline']}: ").removesuffix("."))}


def verdict(
    evidence: Evidence, wider: Wider | None, metrics: Measurements, decisions: pd.DataFrame, min_coverage: float
) -> Verdict:
    headline, data = evidence.headline, metrics.data
    leak = [] if data.simulated else list(_signs_of_a_leak(evidence, metrics))[:1]
    weaknesses = list(_weaknesses(metrics, decisions, min_coverage))
    coverage = (
        f"prices covered {data.coverage:.1%} of members (at worst {data.lowest_coverage:.1%}), "
        f"and {data.share_scored:.1%} of the universe was scored"
    )
    statement = Statement(
        headline=headline.value,
        sentence=as_sentence(_meaning(evidence, wider)),
        alarms=[as_sentence(sign) for sign in leak],
        evidence=[*_returns(metrics), *map(as_sentence, _tests(evidence))],
        caveats=[as_sentence(clause) for clause in (*weaknesses, coverage)],
    )
    return Verdict(
        **dict(statement),
        skill=headline is Headline.SKILL,
        text=statement.as_text(),
        weaknesses=leak + weaknesses,
        wider=wider,
    )


def _meaning(evidence: Evidence, wider: Wider | None) -> str:
    ic = evidence.ic
    match evidence.headline:
        case Headline.TOO_SHORT:
            return (
                f"it rests on {evidence.decisions} decision{'s' * (evidence.decisions != 1)} over "
                f"{evidence.years:.1f} years, and a verdict takes {FEWEST_DECISIONS} over {FEWEST_YEARS}"
            )
        case Headline.SKILL:
            return "the scores rank returns, beyond any tilt, and the portfolio beats luck"
        case Headline.RANKING_WORKS if wider:
            return (
                f"{wider.words}, at equal weights, would have {'led' if wider.lead > 0 else 'trailed'} its baseline by "
                f"{100 * abs(wider.lead):.1f} points a year, at a luck p of {wider.p_value:.3f}"
            )
        case Headline.RANKING_WORKS:
            return "even long and short by fifths, it does no better than luck"
        case Headline.TILT:
            return f"the scores favour {evidence.tilt}, and nothing reliable is left once such tilts are taken out"
        case _ if isnan(ic.error):
            return "the ranking cannot be tested"
        case Headline.INCONCLUSIVE:
            return f"the tests disagree; the true rank IC lies between {ic.interval[0]:.3f} and {ic.interval[1]:.3f}"
    return what_is_ruled_out(ic)


def _tests(evidence: Evidence) -> list[str]:
    def reads(name: str, ic: Estimate) -> str:
        if isnan(ic.error):
            return f"{name} cannot be tested"
        return f"{name} of {ic.mean:z.3f} (t = {ic.t:z.1f}) is {'' if ic.passes else 'not '}reliably above zero"

    p = evidence.luck_p_value
    luck = (
        f"{'only ' * evidence.beats_luck}{p:.1%} of random portfolios under the same rules had a Sharpe ratio as high"
    )
    return [
        reads("the rank IC", evidence.ic),
        reads("the specific IC", evidence.specific_ic),
        "there is no Sharpe ratio to test" if isnan(p) else luck,
    ]


def _signs_of_a_leak(evidence: Evidence, metrics: Measurements) -> Iterator[str]:
    """Each must also be beyond chance, which a handful of companies can give any figure by."""
    ic, lead = evidence.ic, metrics.strategy.sharpe - metrics.equal_weight.sharpe
    for is_there, sign in (
        (too_steady(ic, evidence.years), f"a rank IC this steady (t = {ic.t:.0f})"),
        (ic.interval[0] > SUSPECT_RANK_IC, f"a rank IC of {ic.mean:.2f}"),
        (evidence.beats_luck and lead > SUSPECT_SHARPE_LEAD, f"a Sharpe ratio {lead:.2f} above equal weight's"),
    ):
        if is_there:
            yield f"{sign} is a leak until shown otherwise, so run `backtester audit`"


def _returns(metrics: Measurements) -> list[str]:
    if metrics.strategy.ruined_on:
        return [f"It was ruined on {metrics.strategy.ruined_on}: the account reached zero, and was closed."]
    own, baseline = metrics.strategy.cagr, metrics.baseline.cagr
    if not (isfinite(own) and isfinite(baseline)):
        return ["The run is too short for a yearly return."]
    bounds = metrics.intervals
    lead = _lead(bounds.lead_over_baseline if bounds else None)
    lines = [f"It earned {own:z.1%} a year against {baseline:z.1%} for {metrics.baseline.words}{lead}."]
    if metrics.scored_names and metrics.baseline.words != "cash":
        lead = _lead(bounds.lead_over_scored_names if bounds else None)
        lines.append(f"The baseline is {metrics.scored_names.cagr:z.1%} for those that it scored{lead}.")
    if metrics.benchmark:
        name = f", {metrics.data.benchmark_name}," if metrics.data.benchmark_name else ""
        lines.append(f"The benchmark{name} earned {metrics.benchmark.cagr:z.1%}.")
    return lines


def _lead(bounds: Bounds | None) -> str:
    if bounds is None:
        return ""
    return f" (95% interval for the lead: {100 * bounds.cagr[0]:+z.1f} to {100 * bounds.cagr[1]:+z.1f} points)"


def _weaknesses(metrics: Measurements, decisions: pd.DataFrame, min_coverage: float) -> Iterator[str]:
    data = metrics.data
    if data.simulated:
        yield "the data are simulated, and say nothing of real markets"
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
