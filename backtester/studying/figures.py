"""What a study found, as `metrics.json` has it."""

import datetime
from typing import Annotated

from pydantic import computed_field

from backtester.backtesting.provenance import Provenance
from backtester.evaluation.search import Standing
from backtester.evaluation.statement import Statement
from backtester.record import OMITTED_IF_NONE, UNKNOWN, Figure, Record
from backtester.studying.books import WEIGHTINGS


class ICs(Record):
    """Means over decisions, each with its t."""

    decisions: int
    rank_ic: Figure
    rank_ic_t: Figure
    specific_ic: Figure
    specific_ic_t: Figure


class Returns(Record):
    """Of a spread's account, whose cash earns the risk-free rate."""

    cagr: Figure
    sharpe: Figure
    t: Figure  # of its return over cash, fill to fill
    alpha: Figure  # a year, after the dataset's factors, or else the market
    alpha_t: Figure


class Spread(Record):
    before_costs: Returns
    after_costs: Returns
    turnover: Figure  # a year: half of what was bought and sold, as a multiple of the account


class Beyond(Record):
    """What is left once known signals are taken out too."""

    correlations: dict[str, Figure]  # with each of them
    ic: Figure  # the specific IC
    ic_t: Figure
    alpha: Figure  # of the equal spread before costs, after the factors and their own spreads
    alpha_t: Figure


class Quantiles(Record):
    """CAGRs, the lowest scores first."""

    before_costs: list[Figure]
    after_costs: list[Figure]


class Choice(Record):
    quantiles: int
    weighting: str
    sector_neutral: bool
    schedule: str
    t: Figure


class Detail(Record):
    by_horizon: dict[int, ICs]  # in trading days
    by_sector: dict[str, ICs]
    by_size: dict[str, ICs]
    by_year: dict[int, ICs]
    by_regime: dict[str, ICs]
    quantiles: dict[str, Quantiles]  # by weighting
    choices: list[Choice]


class SignalFigures(ICs):
    statement: Statement
    start: datetime.date
    end: datetime.date
    rank_ic_interval: tuple[Figure, Figure]
    detectable_ic: Figure
    p_value: Figure  # of the rank IC, two-sided
    adjusted_p_value: Figure  # Holm's, over the study's signals
    coverage: Figure  # the mean share of the universe that has a score
    persistence: Figure  # the mean rank correlation with the scores of the decision before
    quantile_means: list[Figure]  # the mean return of each fifth in a period, the lowest scores first
    spreads: dict[str, Spread]  # by weighting
    beyond: Beyond | None
    detail: Detail | None  # for the leading few

    @computed_field  # type: ignore[prop-decorator]
    @property
    def finding(self) -> str:
        return self.statement.as_text()

    def row(self) -> dict[str, float | str]:
        """Its columns of `signals.csv`."""
        names = "rank_ic rank_ic_t specific_ic specific_ic_t detectable_ic adjusted_p_value p_value decisions"
        row = {name: getattr(self, name) for name in (*names.split(), "coverage", "persistence")}
        for weighting in WEIGHTINGS:
            spread = self.spreads.get(weighting)
            for suffix, costs in (("", "before_costs"), ("_after_costs", "after_costs")):
                returns = getattr(spread, costs, None)
                row |= {f"{weighting}_{name}{suffix}": getattr(returns, name, UNKNOWN) for name in Returns.model_fields}
            row[f"{weighting}_turnover"] = spread.turnover if spread else UNKNOWN
        row["beyond"] = ", ".join(self.beyond.correlations) if self.beyond else ""
        row |= {f"beyond_{name}": getattr(self.beyond, name, UNKNOWN) for name in ("ic", "ic_t", "alpha", "alpha_t")}
        return row | {"finding": self.finding}


class StudyMetrics(Record):
    rebalance: str
    start: datetime.date
    end: datetime.date
    signals: dict[str, SignalFigures]  # the highest t of the rank IC first
    correlations: dict[str, dict[str, Figure]]
    discoveries: list[str]  # those with an adjusted p-value under 5%
    skipped: dict[str, str]  # why
    notes: list[str]
    provenance: Provenance
    search: Annotated[Standing | None, OMITTED_IF_NONE] = None
