"""The report and the terminal summary of groups that move together."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from backtester.clustering.comovement import SeriesGroups
from backtester.evaluation.comovement import ComovementMetrics
from backtester.report import charts, marks
from backtester.report.canvas import INK, PALETTE, Axis, Chart, colour
from backtester.report.formats import number, text_table
from backtester.report.maps import map_places
from backtester.report.pages import render

MATRIX_SIDE = 100
NEIGHBOURS = 5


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


def comovement_report(found: SeriesGroups, titles: pd.Series, lives: pd.DataFrame, metrics: ComovementMetrics) -> str:
    figures = {"elbow": charts.by_k(found.trace, "inertia", metrics.k_tried)}
    if metrics.groups:
        figures |= {"matrix": _matrix(found), "map": _map(found)}
    return render(
        "comovement.html",
        m=metrics,
        simulated=metrics.simulated,
        figures=figures,
        titles=titles.to_dict(),
        palette=PALETTE,
        nearest=_nearest(found, lives),
    )


def _matrix(found: SeriesGroups) -> Chart:
    """Correlations in the order of the groups. Past `MATRIX_SIDE` series, a cell is the mean of a block of pairs."""
    labels = found.clusters.to_numpy()
    side = min(len(labels), MATRIX_SIDE)
    blocks = np.argsort(np.argsort(labels, kind="stable")) * side // len(labels)
    means = pd.DataFrame(found.correlation).groupby(blocks).mean().T.groupby(blocks).mean().to_numpy()
    low, high = np.nanquantile(means, [0.01, 0.99])
    drawn, key = marks.cells(means, low, high, number)
    edges = np.r_[0, np.bincount(labels).cumsum()] * side / len(labels) - 0.5
    names = {}
    for group, (start, end) in enumerate(pairwise(edges)):
        drawn.append(marks.line([start, end, end, start, start], [start, start, end, end, start], INK, width=0.8))
        names[(start + end) / 2] = str(group)
    groups = Axis("whole", "group", names)
    return Chart(drawn, groups, replace(groups, flipped=True), 340, key)


def _map(found: SeriesGroups) -> Chart:
    """A dot for each series, and two empty marks that the page's search fills."""
    # The first eigenvectors count most. Two groups have only one, and then the mean correlation spreads them out.
    weighted = found.embedding / np.sqrt(1 + np.arange(found.embedding.shape[1]))
    spread = 1e-3 * np.nansum(found.correlation, axis=1) / len(weighted)
    places = pd.DataFrame(map_places(np.column_stack([weighted, spread])), found.clusters.index, ["x", "y"])
    width = 6 if len(places) < 1000 else 3
    dots = [
        marks.points(own["x"], own["y"], colour("", group), width=width, opacity=0.8, labels=list(map(str, own.index)))
        for group, own in places.groupby(found.clusters)
    ]
    sought = [marks.line([], [], INK, "nearest"), marks.points([], [], INK, "sought", width=13)]
    return Chart([*dots, *sought], Axis("none"), Axis("none"), 340, has_legend=False)


def _nearest(found: SeriesGroups, lives: pd.DataFrame) -> list[tuple[str, list[tuple[int, float]]]]:
    """Each grouped series' name, and those that it correlates with most, as (place in this list, correlation).

    Only those count that span at least half of its life: over a few weeks of a crash, anything correlates.
    """
    first, last = marks.numbers(lives.loc[found.clusters.index, ["first", "last"]]).T
    nearest = []
    for own, name in enumerate(found.clusters.index):
        shared = np.minimum(last, last[own]) - np.maximum(first, first[own])
        row = np.where(2 * shared >= last[own] - first[own], found.correlation[own], np.nan)
        best = np.argpartition(-row, min(NEIGHBOURS, len(row) - 1))[:NEIGHBOURS]
        best = best[np.argsort(-row[best])]
        nearest.append((str(name), [(int(n), round(float(row[n]), 2)) for n in best if row[n] > 0]))
    return nearest
