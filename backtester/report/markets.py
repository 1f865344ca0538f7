"""The reports and terminal summaries of regimes and of co-movement."""

from typing import Any

import numpy as np
import pandas as pd

from backtester.clustering.comovement import SeriesGroups
from backtester.report import charts
from backtester.report.canvas import INK, PALETTE, Chart, as_percent, canvas, regime_colour
from backtester.report.formats import number, percent, text_table, words
from backtester.report.pages import render

MATRIX_SIDE = 400


def regimes_summary(metrics: dict[str, Any]) -> str:
    rows = [
        {
            "Regime": name,
            "Days": own["days"],
            "Mean return": percent(own["mean_return"], "+.2"),
            "Volatility": percent(own["volatility"], ".2"),
        }
        for name, own in metrics["regimes"].items()
    ]
    today = metrics["today"]
    return (
        f"Regimes of {metrics['source']}, {metrics['start']} to {metrics['end']}\n"
        f"k = {metrics['k']}, silhouette {number(metrics['silhouette'])}\n\n{text_table(pd.DataFrame(rows))}\n\n"
        f"The next day moves {number(metrics['persistence_ratio'], '.1f')} times as far after a turbulent day as after "
        f"a calm one.\nOn {today['date']} the regime was {today['regime']}."
    )


def regimes_report(days: pd.DataFrame, metrics: dict[str, Any]) -> str:
    trace = pd.DataFrame(metrics["trace"], dtype=float)
    with canvas(height=3.4) as (scatter, axes):
        for name in metrics["regimes"]:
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
        "elbow": charts.by_k(trace, "inertia", metrics["elbow_k"]),
        "silhouette": charts.by_k(trace, "silhouette", metrics["k"]),
    }
    return render("regimes.html", m=metrics, simulated=metrics["simulated"], figures=figures)


def comovement_summary(titles: pd.Series, metrics: dict[str, Any]) -> str:
    rows = [
        {
            "Group": group["cluster"],
            "Size": group["size"],
            "Inner correlation": number(group["inner_correlation"]),
            "Most typical": "; ".join(titles.get(name, name) for name in group["members"][:4])[:70],
        }
        for group in metrics["groups"]
    ]
    return (
        f"{metrics['k']} groups in {metrics['source']} (read as {metrics['kind']} series), {metrics['start']} to "
        f"{metrics['end']}; {len(metrics['unclustered'])} unclustered\n\n{text_table(pd.DataFrame(rows))}"
    )


def comovement_report(found: SeriesGroups, titles: pd.Series, metrics: dict[str, Any]) -> str:
    figures = {
        "elbow": charts.by_k(found.trace, "inertia", found.k),
        "matrix": _matrix(found),
        "embedding": _embedding(found),
    }
    return render(
        "comovement.html",
        m=metrics,
        simulated=metrics["simulated"],
        figures=figures,
        titles=titles.to_dict(),
        palette=PALETTE,
    )


def _matrix(found: SeriesGroups) -> Chart:
    labels = found.clusters.to_numpy()
    order = np.argsort(labels, kind="stable")[:: -(-len(labels) // MATRIX_SIDE)]
    similarity = np.nan_to_num(found.correlation[np.ix_(order, order)]).clip(min=0)
    top = max(np.quantile(similarity, 0.99), 0.01)
    with canvas(height=4.2) as (chart, axes):
        axes.imshow(similarity, cmap="Blues", vmin=0, vmax=top, interpolation="none", aspect="auto")
        groups, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
        for start, size in zip(starts - 0.5, sizes, strict=True):
            axes.plot(
                start + size * np.array([0, 1, 1, 0, 0]),
                start + size * np.array([0, 0, 1, 1, 0]),
                color=INK,
                linewidth=0.6,
            )
        roomy = sizes >= len(order) / 25
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks((starts + sizes / 2 - 0.5)[roomy], groups[roomy])
            axis.set_label_text("group")
        axes.grid(False)
        chart.legend = {"0 or less": "#f7fbff", f"{top:.2f} or more": "#08306b"}
    return chart


def _embedding(found: SeriesGroups) -> Chart:
    with canvas(height=4.2) as (chart, axes):
        colours = [PALETTE[label % len(PALETTE)] for label in found.clusters]
        points = np.pad(found.embedding, [(0, 0), (0, 1)])[:, :2]  # two groups need only one axis
        axes.scatter(*points.T, s=10, c=colours, linewidths=0, rasterized=True)
        axes.set(xlabel="eigenvector 1", ylabel="eigenvector 2")
    return chart
