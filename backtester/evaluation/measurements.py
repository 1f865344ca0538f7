"""Everything that is measured of one backtest."""

from datetime import date
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import model_validator

from backtester.accounting.book import BaselineTerms
from backtester.backtesting.backtest import Backtest
from backtester.defaults import MIN_COVERAGE
from backtester.evaluation.attribution import Attribution, attribution
from backtester.evaluation.data_figures import DataFigures, data_figures
from backtester.evaluation.exposure import Exposure, exposure
from backtester.evaluation.intervals import Intervals, intervals
from backtester.evaluation.lead import Lead, lead
from backtester.evaluation.luck import Luck
from backtester.evaluation.notes import run_notes
from backtester.evaluation.performance import Performance, performance
from backtester.evaluation.signal import Signal
from backtester.evaluation.spells import AfterRegime, Drawdown, Episode, by_regime, episodes, worst_drawdowns
from backtester.evaluation.trading import Trading
from backtester.record import OMITTED_IF_NONE, Figure, OrEmpty, Record

EQUAL_WEIGHT = "all members at equal weight"


class BookFigures(Trading, Performance):
    pass


class StrategyFigures(Lead, Exposure, BookFigures):
    ruined_on: date | None = None


class BaselineFigures(BookFigures):
    words: str  # as in "it beat ..."


class OverlayFigures(BookFigures):
    switches: int
    switch_costs: Figure


class Measurements(Record):
    start: date
    end: date
    decisions: int
    strategy: StrategyFigures
    equal_weight: BookFigures
    baseline: BaselineFigures
    benchmark: Annotated[Performance | None, OMITTED_IF_NONE] = None
    overlay: Annotated[OverlayFigures | None, OMITTED_IF_NONE] = None
    slots: Annotated[BookFigures | None, OMITTED_IF_NONE] = None
    uncapped: Annotated[BookFigures | None, OMITTED_IF_NONE] = None
    scored_names: Annotated[BookFigures | None, OMITTED_IF_NONE] = None  # where under 90% of members are scored
    signal: Signal
    luck: Luck
    intervals: OrEmpty[Intervals]
    attribution: OrEmpty[Attribution]
    drawdowns: list[Drawdown]
    episodes: dict[str, Episode]
    by_regime: dict[str, AfterRegime]
    data: DataFigures
    notes: list[str]

    @model_validator(mode="before")
    @classmethod
    def _equal_weight_was_once_the_only_baseline(cls, stored: dict[str, Any]) -> dict[str, Any]:
        if "baseline" in stored:
            return stored
        bounds = stored["intervals"] and {
            **stored["intervals"],
            "lead_over_baseline": stored["intervals"]["lead_over_equal_weight"],
        }
        return stored | {
            "baseline": stored["equal_weight"] | {"words": EQUAL_WEIGHT},
            "intervals": bounds,
        }


def measure(backtest: Backtest, decisions: pd.DataFrame, signal: Signal, luck: Luck, rate: np.ndarray) -> Measurements:
    """`decisions` is the table of them, and `rate` the risk-free return of each day but the first."""
    dataset, equity = backtest.timeline.dataset, backtest.equity.set_index("date")
    book = backtest.book
    compared = backtest.books | {"baseline": backtest.baseline}
    if (decisions.loc[decisions["traded"], "share_scored"] < MIN_COVERAGE).any():
        compared["scored_names"] = book.of_all(book.baseline_terms, ranked_only=True)
    books = {
        name: BookFigures(**dict(performance(each.equity, rate)), **dict(Trading.of(each)))
        for name, each in compared.items()
    }
    overlaid = backtest.overlaid
    return Measurements(
        start=equity.index[0],
        end=equity.index[-1],
        decisions=len(backtest.walk.decisions),
        strategy=StrategyFigures(
            **dict(books["strategy"]),
            **dict(exposure(book, backtest.positions)),
            **dict(lead(book, backtest.baseline, backtest.timeline.section_on)),
            ruined_on=book.ruined_on,
        ),
        baseline=BaselineFigures(**dict(books["baseline"]), words=baseline_words(book.baseline_terms)),
        equal_weight=books["equal_weight"],
        benchmark=performance(equity["benchmark"], rate) if "benchmark" in equity else None,
        overlay=OverlayFigures(**dict(books["overlay"]), switches=overlaid.switches, switch_costs=overlaid.switch_costs)
        if overlaid
        else None,
        slots=books.get("slots"),
        uncapped=books.get("uncapped"),
        scored_names=books.get("scored_names"),
        signal=signal,
        luck=luck,
        intervals=intervals(
            equity.assign(**{name: each.equity for name, each in compared.items()}), rate, backtest.config.seed
        ),
        attribution=attribution(_as_quoted(equity, dataset.market), rate, backtest.factors[0]),
        drawdowns=worst_drawdowns(equity["strategy"]),
        episodes={} if dataset.simulated else episodes(equity),
        by_regime={} if backtest.regimes is None else by_regime(equity, backtest.regimes, rate),
        data=data_figures(backtest, decisions),
        notes=run_notes(backtest),
    )


def baseline_words(terms: BaselineTerms) -> str:
    members, exposure = f"all members {terms.weighting.words}", round(float(np.mean(terms.exposures)), 2)
    return "cash" if exposure == 0 else members if exposure == 1 else f"{members}, at {exposure:.0%} exposure"


def _as_quoted(equity: pd.DataFrame, market: pd.DataFrame) -> pd.DataFrame:
    """With the benchmark's own closes in place of those that were carried forward."""
    return equity.assign(benchmark=market["benchmark"]) if "benchmark" in equity else equity
