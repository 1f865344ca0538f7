"""The charts that several reports share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from backtester.evaluation.performance import drawdown
from backtester.report.canvas import (
    BAND,
    INK,
    PALETTE,
    Chart,
    as_dates,
    as_percent,
    as_whole_numbers,
    canvas,
    colour,
    regime_colour,
)
from backtester.report.formats import label, short, words

HOVER_VALUES = 40_000
STRIPES = 250  # each is still a pixel wide on a phone


def growth(values: pd.DataFrame, band: pd.DataFrame | None = None, regimes: pd.Series | None = None) -> Chart:
    """Lines on a log scale, over a band of (low, median, high) and shading by regime."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    with canvas(wide=True, height=4.0) as (chart, axes):
        _lines(chart, axes, values.where(values > 0))
        if band is not None:
            axes.fill_between(
                band.index, band.iloc[:, 0], band.iloc[:, -1], color=BAND, alpha=0.8, linewidth=0, zorder=1
            )
            chart.legend["Random portfolios, 5th to 95th percentile"] = BAND
        if regimes is not None:
            _shade(chart, axes, regimes)
        axes.set_yscale("log")
        low, high = axes.get_ylim()
        locator = MaxNLocator(6) if high < 5 * low else LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,))
        axes.yaxis.set(
            major_locator=locator, minor_locator=NullLocator(), major_formatter=lambda value, _: short(value)
        )
        shown = values.iloc[::-1].iloc[:: -(-values.size // HOVER_VALUES)].iloc[::-1]
        box = axes.get_position()
        chart.hover = {
            "left": box.x0,
            "right": box.x1,
            "days": shown.index.to_numpy().astype("datetime64[D]").astype(int).tolist(),
            "series": [
                [label(name), series.round(2 * int(series.min() < 1000)).tolist()] for name, series in shown.items()
            ],
        }
    return chart


def drawdowns(values: pd.DataFrame) -> Chart:
    with canvas(wide=True, height=3.8) as (chart, axes):
        _lines(chart, axes, drawdown(values))
        as_percent(axes.yaxis)
    return chart


def by_k(trace: pd.DataFrame, column: str, chosen: int) -> Chart:
    with canvas() as (chart, axes):
        axes.plot(trace["k"], trace[column], marker="o", markersize=3, color=PALETTE[0])
        axes.axvline(chosen, color=PALETTE[1], linestyle="--")
        axes.set(xlabel="k", ylabel=column)
        as_whole_numbers(axes.xaxis)
        chart.legend = {f"k = {chosen}": PALETTE[1]}
    return chart


def bars(positions: Sequence[Any], heights: Any, xlabel: str) -> Chart:
    with canvas() as (chart, axes):
        axes.bar(positions, heights, color=PALETTE[0])
        axes.axhline(0, color=INK, linewidth=0.8)
        axes.set(xlabel=xlabel, xticks=positions)
        as_percent(axes.yaxis)
    return chart


def _lines(chart: Chart, axes: Any, values: pd.DataFrame) -> None:
    for position, (name, series) in enumerate(values.items()):
        chart.legend[label(name)] = colour(name, position)
        style = {"linewidth": 1.6, "zorder": 4} if position == 0 else {"linewidth": 0.9, "zorder": 3}
        axes.plot(series.index.to_numpy(), series.to_numpy(), color=colour(name, position), **style)
    axes.set_xlim(values.index[0], values.index[-1])
    as_dates(axes, most=9)


def regime_shares(regimes: pd.Series) -> pd.DataFrame:
    """Each regime's share of the days in each of at most `STRIPES` stretches, by the stretch's last day."""
    stripes = np.arange(len(regimes)) * STRIPES // len(regimes)
    last_days = regimes.index.to_series().groupby(stripes).transform("last")
    return pd.get_dummies(regimes.ffill().fillna("calm")).groupby(last_days).mean()


def _shade(chart: Chart, axes: Any, regimes: pd.Series) -> None:
    """Stacked shares: a day is thinner than a pixel, so stripes a day wide would vanish or blend to grey."""
    shares = regime_shares(regimes).drop(columns="calm", errors="ignore")
    edges = axes.convert_xunits(shares.index.insert(0, regimes.index[0]).to_numpy())
    style = {"fill": True, "linewidth": 0, "zorder": 0, "transform": axes.get_xaxis_transform()}
    limits, floor = axes.dataLim.frozen(), np.zeros(len(shares))
    for name, share in shares.items():
        shade = chart.legend[words(name).capitalize()] = regime_colour(name) + "80"
        top = floor + share.to_numpy()
        axes.stairs(top, edges, baseline=floor, color=shade, **style)
        floor = top
    axes.dataLim.set(limits)  # shares are not values on the y axis
