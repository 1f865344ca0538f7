"""A chart: marks between two axes, written as SVG in the data's own coordinates.

The shapes show without a script. `chart.js` labels the axes in real pixels, zooms by moving the viewBox, and reads
values back from the same paths. Colours are the variables of `page.css`, so that they follow the reader's dark mode.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from backtester.report.formats import percent, short
from backtester.report.marks import Mark

INK, GREY, BAND = "var(--ink)", "var(--grey)", "var(--band)"
PALETTE = [f"var(--c{n})" for n in range(15)]
SERIES_COLOURS = {
    "strategy": PALETTE[0],
    "equal_weight": INK,
    "baseline": PALETTE[6],
    "benchmark": "var(--benchmark)",
    "overlay": PALETTE[1],
    "slots": PALETTE[2],
    "uncapped": PALETTE[4],
}
REGIME_COLOURS = {
    "calm": GREY,
    "selloff": "var(--loss)",
    "rally": "var(--gain)",
    "mild_selloff": PALETTE[13],
    "mild_rally": PALETTE[12],
    "extreme_selloff": PALETTE[4],
    "extreme_rally": PALETTE[5],
    "turbulent": PALETTE[1],
    "choppy": PALETTE[10],
}
MARGIN = 0.04  # of an axis, left free at each end


def colour(name: str, position: int) -> str:
    """A series' own colour if it has one, or else the palette's at `position`."""
    return SERIES_COLOURS.get(name, PALETTE[position % len(PALETTE)])


def regime_colour(name: str) -> str:
    """The same colour for a regime on every page."""
    return REGIME_COLOURS.get(name, PALETTE[sum(name.encode()) % len(PALETTE)])


@dataclass(frozen=True)
class Axis:
    unit: Literal["number", "percent", "whole", "date", "log", "none"] = "number"
    title: str = ""
    names: Mapping[float, str] = field(default_factory=dict)  # by place, shown instead of figures
    flipped: bool = False  # the least value is at the top


def named(names: Sequence[str], title: str = "", flipped: bool = False) -> Axis:
    """An axis of categories, at 0, 1, 2 and so on."""
    return Axis("whole", title, dict(enumerate(names)), flipped)


class Scale:
    """An axis fitted to values: a value's place is `factor` times it, or times its natural log."""

    def __init__(self, axis: Axis, values: np.ndarray, margin: float) -> None:
        self.axis, self.margin = axis, margin
        self.edges = [edge for place in axis.names for edge in (place - 0.5, place + 0.5)]
        values = np.append(values[np.isfinite(self._straight(values))], self.edges)
        self.ends = (values.min(), values.max()) if len(values) else (1.0, 1.0)
        # Browsers draw in single precision, and places are rounded: an axis is kept some hundreds long.
        size = np.ptp(self.ends) or abs(self.ends[0]) or 1
        factors = {"date": 1, "whole": 1, "log": 100}
        self.factor = factors.get(axis.unit, 10.0 ** (2 - math.floor(math.log10(size)))) * (-1 if axis.flipped else 1)
        low, high = sorted(self.places(np.array(self.ends)))
        spare = margin * (high - low) if high > low else 1
        self.start, self.length = low - spare, high - low + 2 * spare
        self.end_shares = 100 * spare / self.length, 100 - 100 * spare / self.length  # percent of the way along

    def places(self, values: np.ndarray) -> np.ndarray:
        """Rounded to five figures of the axis; on a log scale, to eight of the value."""
        return (self.factor * self._straight(values)).round(6 if self.axis.unit == "log" else 2)

    def end_labels(self) -> list[str]:
        """What stands at the axis' start and end until a script labels it."""
        if self.axis.unit == "none":
            return []
        if self.axis.names:
            labels = list(self.axis.names.values())
        elif self.axis.unit == "date":
            labels = [str(np.datetime64(round(end), "D")) for end in self.ends]
        else:
            labels = list(map({"percent": percent, "whole": "{:z.0f}".format}.get(self.axis.unit, short), self.ends))
        return [labels[-1], labels[0]] if self.axis.flipped else [labels[0], labels[-1]]

    def for_script(self) -> dict[str, object]:
        """What `chart.js` needs to turn places back into values."""
        names = list(self.axis.names.items())
        fit = {"factor": self.factor, "margin": self.margin, "edges": self.edges[:1] + self.edges[-1:]}
        return {"unit": self.axis.unit, "title": self.axis.title, "names": names, **fit}

    def _straight(self, values: np.ndarray) -> np.ndarray:
        return np.log(np.where(values > 0, values, np.nan)) if self.axis.unit == "log" else values


@dataclass(frozen=True)
class Chart:
    marks: Sequence[Mark]  # drawn in this order
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    height: int = 220  # of the plot, in pixels
    key: Mapping[str, str] = field(default_factory=dict)  # label: colour, for what the marks' names do not explain
    has_legend: bool = True

    @property
    def legend(self) -> dict[str, str]:
        """Each name's colour, those of lines first and of shading last."""
        marks = sorted(self.marks, key=lambda mark: (mark.kind != "line", bool(mark.spans)))
        return {mark.name: mark.colour for mark in marks if mark.name and self.has_legend}

    @cached_property
    def scales(self) -> tuple[Scale, Scale]:
        """Of x and of y. Dates, categories and cells reach the edges."""
        is_map = any(mark.kind == "cells" for mark in self.marks)
        across, up = (
            Scale(
                axis,
                np.concatenate([[], *(getattr(mark, side) for mark in self.marks if mark.spans != side)]),
                0 if is_map or axis.names or axis.unit == "date" else MARGIN,
            )
            for side, axis in (("x", self.x), ("y", self.y))
        )
        return across, up

    def path(self, mark: Mark) -> str:
        """For each run of known points, `M x y l` and then the steps from point to point, which are short to write."""
        across, up = self.scales
        x = mark.x if mark.spans == "x" else across.places(mark.x)
        y = mark.y.round(3) if mark.spans == "y" else up.places(mark.y)
        points = np.column_stack([x, y])
        known = np.pad(np.isfinite(points).all(axis=1), 1)
        first, last = ~known[:-2][known[1:-1]], ~known[2:][known[1:-1]]
        points = points[known[1:-1]]
        steps = np.where(first[:, None], points, np.diff(points, axis=0, prepend=0).round(6))
        forms = np.array(["%.11g %.11g ", "M%.11g %.11gl", "M%.11g %.11gl0 0"], object)[first * (1 + last)]
        return ("".join(forms) % tuple(steps.ravel().tolist())).replace(" -", "-").replace(" M", "M")
