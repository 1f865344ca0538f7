"""The whole evaluation of one backtest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from backtester.backtesting.backtest import Backtest
from backtester.backtesting.provenance import Provenance
from backtester.evaluation.decisions import decision_table
from backtester.evaluation.luck import random_books, tested_book
from backtester.evaluation.measurements import Measurements, measure
from backtester.evaluation.signal import describe_signal, rank_ics
from backtester.evaluation.verdict import Verdict, verdict


class RunMetrics(Measurements):
    """`metrics.json` is the dump of this."""

    verdict: Verdict
    provenance: Provenance


@dataclass(frozen=True)
class Evaluation:
    metrics: RunMetrics
    decisions: pd.DataFrame
    daily_rate: np.ndarray  # the risk-free return of each day but the first
    random_values: pd.DataFrame  # days x random portfolios
    random_sharpes: np.ndarray


def evaluate(backtest: Backtest) -> Evaluation:
    """Measure a backtest, test it against luck, and judge it."""
    timeline, config, equity = backtest.timeline, backtest.config, backtest.book.equity
    rate = timeline.daily_rates(equity.index)
    tested = tested_book(backtest.book)
    random = random_books(tested, config.seed)
    luck, random_sharpes = random.test(tested.equity, rate)
    ics = rank_ics(timeline, backtest.walk.decisions)
    decisions = decision_table(backtest, ics)
    measured = measure(backtest, decisions, describe_signal(timeline, backtest.walk.decisions, ics), luck, rate)
    metrics = RunMetrics(
        **dict(measured),
        verdict=verdict(measured, decisions, config.min_coverage),
        provenance=Provenance.of(config, timeline.dataset),
    )
    return Evaluation(metrics, decisions, rate, random.values, random_sharpes)
