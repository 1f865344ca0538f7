"""The report and the terminal summary of a series' regimes."""

import pandas as pd

from backtester.evaluation.structure import RegimeMetrics
from backtester.report import charts
from backtester.report.canvas import as_percent, canvas, regime_colour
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
    with canvas(height=3.4) as (scatter, axes):
        for name in metrics.regimes:
            own = days[days["regime"] == name]
            axes.plot(
                own["return"],
                own["volatility"],
                ".",
                markersize=3,
                color=regime_colour(name),
                rasterized=True,
            )
            scatter.legend[words(name).capitalize()] = regime_colour(name)
        axes.set(xlabel="the day's return", ylabel="5-day volatility")
        as_percent(axes.xaxis)
        as_percent(axes.yaxis)
    figures = {
        "price": charts.growth(days[["close"]].rename(columns=str.capitalize), regimes=days["regime"]),
        "scatter": scatter,
        "elbow": charts.by_k(trace, "inertia", metrics.elbow_k),
        "silhouette": charts.by_k(trace, "silhouette", metrics.k),
    }
    return render("regimes.html", m=metrics, simulated=metrics.simulated, figures=figures)
