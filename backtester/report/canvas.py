"""A matplotlib figure in the house style, as SVG to put straight into a page.

Margins are fixed and legends are left to the page: that is faster than automatic layout, it lets the page
find the value under the pointer, and a legend in HTML wraps on a phone.
"""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

INK, GREY, BAND = "#1c2430", "#7a8494", "#c9d0da"
PALETTE = [
    *("#1f5fbf", "#e07b00", "#2a9d6a", "#c43d5a", "#7a55c7", "#0f9bb0", "#8c5a3c", "#d45fb3"),
    *("#8a9a12", "#33415c", "#f2b134", "#6fb1f5", "#7fcf8f", "#f08f7c", "#b7a1ea"),
]
SERIES_COLOURS = {
    "strategy": PALETTE[0],
    "equal_weight": INK,
    "baseline": PALETTE[6],
    "benchmark": GREY,
    "overlay": PALETTE[1],
    "slots": PALETTE[2],
    "uncapped": PALETTE[4],
}
_FINE_POINT = re.compile(r"(?<=\nL )(\d+\.\d)\d* (\d+\.\d)\d* ")  # a tenth of a point halves the file
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "backtester",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e9ee",
    "xtick.color": "#4a5463",
    "ytick.color": "#4a5463",
    "lines.linewidth": 1.3,
}


@dataclass
class Chart:
    wide: bool
    svg: Markup = field(default_factory=Markup)
    legend: dict[str, str] = field(default_factory=dict)  # label: colour
    hover: dict[str, Any] | None = None


@contextmanager
def canvas(
    wide: bool = False, height: float = 2.9, left: float = 0.75, bottom: float = 0.5
) -> Iterator[tuple[Chart, Any]]:
    """Yield a chart and its axes; the SVG is there when the block ends. Sizes are in inches."""
    import matplotlib
    from matplotlib.figure import Figure

    chart, width = Chart(wide), 9.0 if wide else 4.5
    left = left + 0.25 * wide  # a phone enlarges a wide chart's labels
    with matplotlib.rc_context(_STYLE):
        figure = Figure((width, height))
        figure.subplots_adjust(left / width, bottom / height, 1 - (0.35 if wide else 0.2) / width, 1 - 0.15 / height)
        yield chart, figure.add_subplot()
        text = io.StringIO()
        figure.savefig(text, format="svg", dpi=150, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    svg = text.getvalue()
    chart.svg = Markup(_FINE_POINT.sub(r"\1 \2", svg[svg.index("<svg") :]))


def colour(name: str, position: int) -> str:
    return SERIES_COLOURS.get(name, PALETTE[position % len(PALETTE)])


def regime_colour(name: str) -> str:
    shades = {
        "calm": "#b9c4d3",
        "selloff": "#d6455d",
        "rally": "#2a9d6a",
        "mild_selloff": "#f0a08f",
        "mild_rally": "#9bd3a8",
    }
    shades |= {
        "extreme_selloff": "#7d1230",
        "extreme_rally": "#0d5436",
        "turbulent": "#e07b00",
        "choppy": "#f2b134",
    }
    return shades.get(name, PALETTE[sum(name.encode()) % len(PALETTE)])


def as_percent(axis: Any) -> None:
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: f"{round(100 * value, 6):zg}%")


def as_whole_numbers(axis: Any) -> None:
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))


def as_dates(axes: Any, most: int = 6) -> None:
    from matplotlib import dates

    first, last = axes.get_xlim()
    years = (last - first) / 365
    step = next((step for step in (1, 2, 3, 4, 5, 10, 20) if years / step <= most), 50)
    locator = dates.YearLocator(step) if years >= 3 else dates.AutoDateLocator(minticks=2, maxticks=most + 2)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
