"""The terminal summary of one run."""

import pandas as pd

from backtester.evaluation.measurements import EQUAL_WEIGHT
from backtester.evaluation.metrics import RunMetrics
from backtester.report.formats import LABELS, headline_figures, label, number, paragraph, text_table, with_search


def run_summary(name: str, metrics: RunMetrics) -> str:
    rows = [
        {
            "": label(series),
            **headline_figures(dict(figures)),
            "Positions": number(getattr(figures, "average_positions", None), ".0f"),
        }
        for series in LABELS
        if (figures := getattr(metrics, series)) and (series != "baseline" or figures.words != EQUAL_WEIGHT)
    ]
    title = f"{name} on {metrics.data.name}, {metrics.start} to {metrics.end}, {metrics.decisions} decisions"
    notes = [paragraph(text) for text in (*with_search(metrics.verdict.text, metrics.search), *metrics.notes)]
    return "\n\n".join([title, text_table(pd.DataFrame(rows)), *notes])
