"""What a run says first: the opening of its page, and its summary in the terminal."""

import pandas as pd

from backtester.evaluation.measurements import EQUAL_WEIGHT
from backtester.evaluation.metrics import RunMetrics
from backtester.evaluation.statement import Statement
from backtester.report.formats import LABELS, headline_figures, label, number, text_table
from backtester.report.opening import opening, summary


def run_opening(metrics: RunMetrics) -> Statement:
    return opening(metrics.verdict, metrics.notes, metrics.search)


def run_summary(name: str, metrics: RunMetrics) -> str:
    rows = [
        {
            "": label(series, metrics.data.benchmark_name),
            **headline_figures(dict(figures)),
            "Positions": number(getattr(figures, "average_positions", None), ".0f"),
        }
        for series in LABELS
        if (figures := getattr(metrics, series)) and (series != "baseline" or figures.words != EQUAL_WEIGHT)
    ]
    title = f"{name} on {metrics.data.name}, {metrics.start} to {metrics.end}, {metrics.decisions} decisions"
    return summary(title, run_opening(metrics), [text_table(pd.DataFrame(rows))], metrics.data.simulated)
