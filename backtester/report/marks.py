"""What a chart draws. Every mark is a run of points in the data's units, with NaN wherever the pen lifts."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

Side = Literal["x", "y"]
Zoom = Literal["far", "near"]
POSITIVE, NEGATIVE = "var(--c0)", "var(--loss)"
LEADING = 1.9  # the width of a chart's main line
PALEST, DEEPEST = 0.06, 0.9  # a cell's opacity


@dataclass(frozen=True)
class Mark:
    kind: Literal["line", "band", "bars", "points", "cells", "rule", "notes"]
    x: np.ndarray
    y: np.ndarray
    colour: str
    name: str = ""  # in the legend, which isolates the marks that share it
    width: float = 0  # of the pen, in pixels
    opacity: float = 1
    spans: Side | None = None  # along this side, 0 to 1 is the whole plot, however it is zoomed
    labels: Sequence[str] = ()  # one for each point or note; one for all the cells
    zoom: Zoom | None = None  # shown only until, or once, a day is about a pixel wide

    @property
    def is_on_top(self) -> bool:
        """The leading line is drawn over the others."""
        return self.kind == "line" and self.width >= LEADING


def numbers(values: ArrayLike) -> np.ndarray:
    """Floats; dates become days since 1970."""
    array = np.asarray(values)
    return (array.astype("datetime64[D]") if array.dtype.kind == "M" else array).astype(float)


def line(x: ArrayLike, y: ArrayLike, colour: str, name: str = "", width: float = 1.3) -> Mark:
    """Broken wherever `y` is NaN."""
    return Mark("line", numbers(x), numbers(y), colour, name, width)


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, name: str = "") -> Mark:
    """The area between two lines."""
    x, low, high = numbers(x), numbers(low), numbers(high)
    known = np.isfinite(low + high)
    return Mark("band", np.r_[x[known], x[known][::-1]], np.r_[high[known], low[known][::-1]], colour, name)


def bars(
    x: ArrayLike, heights: ArrayLike, colour: str, name: str = "", width: ArrayLike | None = None, base: ArrayLike = 0
) -> Mark:
    """Centred on `x` and standing on `base`. `width` is in x's units: by default 0.8 of the usual gap."""
    x = numbers(x)
    half = numbers(0.8 * (np.median(np.diff(x)) if len(x) > 1 else 1) if width is None else width) / 2
    top = numbers(base) + numbers(heights)
    foot = np.where(np.isfinite(top), numbers(base), np.nan)
    return Mark("bars", _runs(x - half, x - half, x + half, x + half), _runs(foot, top, top, foot), colour, name)


def shading(
    start: ArrayLike, end: ArrayLike, colour: str, name: str, share: ArrayLike = 1, base: ArrayLike = 0
) -> Mark:
    """Stretches of x, shaded over a `share` of the plot's height, from `base` up."""
    start, end = numbers(start), numbers(end)
    mark = bars((start + end) / 2, np.broadcast_to(share, start.shape), colour, name, end - start, base)
    return replace(mark, spans="y", opacity=0.35)


def points(
    x: ArrayLike,
    y: ArrayLike,
    colour: str,
    name: str = "",
    width: float = 5,
    opacity: float = 1,
    labels: Sequence[str] = (),
) -> Mark:
    """Dots `width` pixels across. With `labels`, every point must be known."""
    return Mark("points", _runs(numbers(x)), _runs(numbers(y)), colour, name, width, opacity, labels=labels)


def rule(
    side: Side, value: float | np.datetime64, colour: str = "var(--grey)", name: str = "", width: float = 1
) -> Mark:
    """A line across the plot, where `side` has `value`."""
    return _across(side, np.repeat(value, 2), [0, 1], Mark("rule", np.empty(0), np.empty(0), colour, name, width))


def zone(side: Side, low: float, high: float, colour: str, name: str) -> Mark:
    """A band across the plot, where `side` is between `low` and `high`."""
    return _across(side, [low, low, high, high], [0, 1, 1, 0], Mark("band", np.empty(0), np.empty(0), colour, name))


def notes(x: ArrayLike, texts: Sequence[str], colour: str, name: str) -> Mark:
    """Words along the foot of the plot."""
    return Mark("notes", _runs(numbers(x)), _runs(np.full(len(texts), 0.04)), colour, name, spans="y", labels=texts)


def cells(
    values: np.ndarray, low: float, high: float, show: Callable[[float], str], edges: ArrayLike | None = None
) -> tuple[list[Mark], dict[str, str]]:
    """A heat map of rows x columns, and its key. Row n is at y = n, and so are columns unless `edges` bound them.

    Colour deepens from `low` to `high`; if they differ in sign, from zero towards each, in a colour of its own.
    """
    edges = np.arange(values.shape[1] + 1) - 0.5 if edges is None else numbers(edges)
    palest = 0 if low < 0 < high else low
    reach = max(high - palest, palest - low) or 1

    def shade(value: float) -> tuple[str, float]:
        depth = abs(min(max(value, low), high) - palest) / reach
        return NEGATIVE if max(value, low) < palest else POSITIVE, round(PALEST + (DEEPEST - PALEST) * depth, 2)

    alike = defaultdict(list)  # cells that read the same are one mark
    for place, value in enumerate(values.ravel().tolist()):
        alike[show(value)].append(place)
    marks = []
    for text, places in alike.items():
        rows, columns = np.divmod(places, values.shape[1])
        if np.isfinite(value := values.flat[places[0]]):
            colour, opacity = shade(value)
            x, y = _runs(edges[columns], edges[columns + 1]), _runs(rows, rows)
            marks.append(Mark("cells", x, y, colour, width=1, opacity=opacity, labels=[text]))
    under, over = bool((values < low).any()), bool((values > high).any())
    if low < 0 < high:  # the two ends of a signed key read alike
        under = over = under or over
    beyond = {low: " or less" * under, high: " or more" * over}
    swatch = "color-mix(in srgb, {} {:.0%}, transparent)"
    return marks, {show(value) + beyond.get(value, ""): swatch.format(*shade(value)) for value in (low, palest, high)}


def _across(side: Side, values: ArrayLike, shares: list[float], mark: Mark) -> Mark:
    if side == "x":
        return replace(mark, x=numbers(values), y=numbers(shares), spans="y")
    return replace(mark, x=numbers(shares), y=numbers(values), spans="x")


def _runs(*corners: np.ndarray) -> np.ndarray:
    """Each shape's corners in turn, and then a NaN."""
    return np.column_stack([*corners, np.full(len(corners[0]), np.nan)]).ravel()
