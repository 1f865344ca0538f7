"""The report and the terminal summary of a series' regimes."""

import pandas as pd

from backtester.evaluation.regimes import RegimeMetrics
from backtester.report import charts, marks
from backtester.report.canvas import Axis, Chart, regime_colour
from backtester.report.formats import number, percent, text_table, words
from backtester.report.pages import render


def regimes_summary(metrics: RegimeMetrics) -> str:
    rows = [
        {
            "Regime": name,
            "Days": own.days,
            "Mean return": percent(own.mean_return, "+.2"),
            "Volatility": percent(own.volatility, ".2"),
        }
        for name, own in metrics.regimes.items()
    ]
    today = metrics.today
    return (
        f"Regimes of {metrics.source}, {metrics.start} to {metrics.end}\n"
        f"k = {metrics.k}, silhouette {number(metrics.silhouette)}\n\n{text_table(pd.DataFrame(rows))}\n\n"
        f"The next day moves {number(metrics.persistence_ratio, '.1f')} times as far after a turbulent day as after "
        f"a calm one.\nOn {today.date} the regime was {today.regime}."
    )


def regimes_report(days: pd.DataFrame, metrics: RegimeMetrics) -> str:
    trace = pd.DataFrame(metrics.trace.dump(), dtype=float)
    dots = [
        marks.points(own["return"], own["volatility"], regime_colour(name), words(name).capitalize(), width=3)
        for name in metrics.regimes
        for own in [days[days["regime"] == name]]
    ]
    figures = {
        "price": charts.growth(days[["close"]].rename(columns=str.capitalize), regimes=days["regime"]),
        "scatter": Chart(dots, Axis("percent", "the day's return"), Axis("percent", "5-day volatility"), 280),
        "elbow": charts.by_k(trace, "inertia", metrics.elbow_k),
        "silhouette": charts.by_k(trace, "silhouette", metrics.k),
    }
    return render("regimes.html", m=metrics, simulated=metrics.simulated, figures=figures)
