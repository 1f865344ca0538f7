"""The charts that several reports share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from backtester.evaluation.performance import drawdown
from backtester.report import marks
from backtester.report.canvas import BAND, PALETTE, Axis, Chart, colour, named, regime_colour
from backtester.report.formats import label, words
from backtester.report.marks import Mark

STRIPES = 250  # each is still a pixel wide on a phone
DATES, PERCENT = Axis("date"), Axis("percent")


def growth(
    values: pd.DataFrame,
    band: pd.DataFrame | None = None,
    regimes: pd.Series | None = None,
    benchmark_name: str | None = None,
) -> Chart:
    """Lines on a log scale, over a band of (low, median, high) and shading by regime."""
    behind = [] if regimes is None else list(_shading(regimes))
    if band is not None and len(band):
        name = "Random portfolios, 5th to 95th percentile"
        behind.append(marks.band(band.index, band.iloc[:, 0], band.iloc[:, -1], BAND, name))
    return Chart([*behind, *lines(values, benchmark_name)], DATES, Axis("log"), height=340)


def drawdowns(values: pd.DataFrame, benchmark_name: str | None = None) -> Chart:
    """Each column's fall from its own peak so far."""
    return Chart(lines(drawdown(values), benchmark_name), DATES, PERCENT, height=260)


def by_k(trace: pd.DataFrame, column: str, chosen: int) -> Chart:
    """A measure of each number of groups, with the one chosen."""
    curve = [draw(trace["k"], trace[column], PALETTE[0]) for draw in (marks.line, marks.points)]
    choice = marks.rule("x", chosen, PALETTE[1], f"k = {chosen}", width=1.5)
    return Chart([choice, *curve], Axis("whole", "k"), Axis(title=column))


def bars(positions: Sequence[object], heights: ArrayLike, xlabel: str) -> Chart:
    """A bar for each position; `heights` are fractions."""
    drawn = [marks.bars(range(len(positions)), heights, PALETTE[0]), marks.rule("y", 0)]
    return Chart(drawn, named(list(map(str, positions)), xlabel), PERCENT)


def lines(values: pd.DataFrame, benchmark_name: str | None = None) -> list[Mark]:
    """A line for each column, the first of them the strongest."""
    return [
        marks.line(
            values.index,
            series,
            colour(name, position),
            label(name, benchmark_name),
            1.2 if position else marks.LEADING,
        )
        for position, (name, series) in enumerate(values.items())
    ]


def _shading(regimes: pd.Series) -> Iterator[Mark]:
    """From afar, stacked shares of the days, since a day is thinner than a pixel. From near, the spells themselves.

    A day reaches back to the close before it.
    """
    regimes = regimes.ffill().fillna("calm")
    days = marks.numbers(regimes.index)
    edges, flags = np.r_[days[0] - 1, days], pd.get_dummies(regimes).drop(columns="calm", errors="ignore")
    stripes = np.arange(len(days)) * STRIPES // len(days)
    spells = (regimes != regimes.shift()).cumsum().to_numpy()
    by_zoom: dict[marks.Zoom, np.ndarray] = {"far": stripes, "near": spells}
    for zoom, stretches in by_zoom.items():
        bounds = edges[np.r_[np.unique(stretches, return_index=True)[1], len(days)]]
        shares = flags.groupby(stretches).mean()
        floors = shares.cumsum(axis=1) - shares
        for name, share in shares.items():
            look = regime_colour(name), words(name).capitalize()
            yield replace(
                marks.shading(bounds[:-1], bounds[1:], *look, share.where(share > 0), floors[name]), zoom=zoom
            )
