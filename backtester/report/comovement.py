"""The report and the terminal summary of groups that move together."""

import numpy as np
import pandas as pd

from backtester.clustering.comovement import SeriesGroups
from backtester.evaluation.structure import ComovementMetrics
from backtester.report import charts
from backtester.report.canvas import INK, PALETTE, Chart, canvas
from backtester.report.formats import number, text_table
from backtester.report.pages import render

MATRIX_SIDE = 400


def comovement_summary(titles: pd.Series, metrics: ComovementMetrics) -> str:
    rows = [
        {
            "Group": group.cluster,
            "Size": group.size,
            "Inner correlation": number(group.inner_correlation),
            "Most typical": "; ".join(titles.get(name, name) for name in group.members[:4])[:70],
        }
        for group in metrics.groups
    ]
    table = text_table(pd.DataFrame(rows)) if rows else "No series move together more than chance would have them."
    return (
        f"{metrics.k or 'No'} group{'s' * (metrics.k != 1)} in {metrics.source} (read as {metrics.kind} series), "
        f"{metrics.start} to {metrics.end}; {len(metrics.unclustered)} unclustered\n\n{table}"
    )


def comovement_report(found: SeriesGroups, titles: pd.Series, metrics: ComovementMetrics) -> str:
    figures = {"elbow": charts.by_k(found.trace, "inertia", metrics.k_tried)}
    if metrics.groups:
        figures |= {"matrix": _matrix(found), "embedding": _embedding(found)}
    return render(
        "comovement.html",
        m=metrics,
        simulated=metrics.simulated,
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
