"""The whole evaluation of one backtest."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from backtester.backtesting.backtest import Backtest
from backtester.backtesting.provenance import Provenance
from backtester.evaluation.contributors import Profit, contributors
from backtester.evaluation.decisions import decision_table
from backtester.evaluation.headline import Evidence, Headline
from backtester.evaluation.luck import luck_test
from backtester.evaluation.measurements import Measurements, measure
from backtester.evaluation.panel import Panel, thin_decisions
from backtester.evaluation.search import Standing
from backtester.evaluation.signal import describe_signal
from backtester.evaluation.verdict import Verdict, verdict
from backtester.evaluation.wider import wider_book
from backtester.record import OMITTED_IF_NONE


class RunMetrics(Measurements):
    """`metrics.json` is the dump of this."""

    verdict: Verdict
    profit: Annotated[Profit | None, OMITTED_IF_NONE] = None  # results stored earlier lack it
    provenance: Provenance
    search: Annotated[Standing | None, OMITTED_IF_NONE] = None


@dataclass(frozen=True)
class Evaluation:
    metrics: RunMetrics
    decisions: pd.DataFrame
    contributions: pd.DataFrame
    daily_rate: np.ndarray  # the risk-free return of each day but the first
    random_values: pd.DataFrame  # days x random portfolios
    random_sharpes: np.ndarray


def evaluate(backtest: Backtest) -> Evaluation:
    """Measure a backtest, test it against luck, and judge it."""
    timeline, config, walk, equity = backtest.timeline, backtest.config, backtest.walk, backtest.book.equity
    rate = timeline.daily_rates(equity.index)
    luck, random_sharpes, random = luck_test(backtest.book, config.seed)
    signal, ics = describe_signal(Panel(timeline, walk.dates), walk.decisions)
    decisions = decision_table(backtest, ics)
    measured = measure(backtest, decisions, signal, luck, rate)
    counted = ~thin_decisions(walk.decisions) & [len(decision.scores) > 0 for decision in walk.decisions]
    evidence = Evidence.of(ics, counted, equity.index[-1], luck.p_value, signal.tilt)
    wider = wider_book(backtest.book, config.seed) if evidence.headline is Headline.RANKING_WORKS else None
    profit, contributions = contributors(backtest)
    metrics = RunMetrics(
        **dict(measured),
        profit=profit,
        verdict=verdict(evidence, wider, measured, decisions, config.min_coverage),
        provenance=Provenance.of(config, timeline),
    )
    return Evaluation(metrics, decisions, contributions, rate, random.values, random_sharpes)
