"""The charts of a run's report alone."""

import numpy as np
import pandas as pd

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
)
from backtester.report.formats import (
    label,
    number,
    percent,
    words,
)

FEATURES_SHOWN = 30


def yearly(returns: pd.DataFrame) -> Chart:
    with canvas(wide=True, height=2.6) as (chart, axes):
        width, years = 0.8 / returns.shape[1], returns.index.year.to_numpy()
        for position, (name, values) in enumerate(returns.items()):
            axes.bar(years - 0.4 + position * width, values, width, align="edge", color=colour(name, position))
            chart.legend[label(name)] = colour(name, position)
        axes.axhline(0, color=INK, linewidth=0.8)
        as_whole_numbers(axes.xaxis)
        as_percent(axes.yaxis)
    return chart


def luck(random_sharpes: list[float], own: float) -> Chart:
    with canvas() as (chart, axes):
        axes.hist(pd.Series(random_sharpes, dtype=float).dropna(), 30, color=BAND, histtype="stepfilled")
        axes.axvline(own, color=PALETTE[0], linewidth=2)
        axes.set(xlabel="Sharpe ratio", ylabel="portfolios")
        chart.legend = {"Strategy": PALETTE[0], "Random portfolios": BAND}
    return chart


def rank_ic(ics: pd.Series) -> Chart:
    with canvas() as (chart, axes):
        axes.vlines(ics.index, 0, ics, color=PALETTE[0], linewidth=min(8, 150 / len(ics)))
        axes.axhline(0, color=INK, linewidth=0.8)
        axes.axhline(ics.mean(), color=PALETTE[1], linestyle="--")
        as_dates(axes)
        chart.legend = {f"Mean, {number(ics.mean(), '.3f')}": PALETTE[1]}
    return chart


def by_decision(values: pd.Series) -> Chart:
    with canvas(height=2.3, bottom=0.35) as (chart, axes):
        axes.plot(
            values.index.to_numpy(),
            values.to_numpy(),
            marker="o",
            markersize=2.5,
            linewidth=1,
            color=PALETTE[0],
        )
        axes.set_ylim(min(0, 1.1 * values.min()), max(0, 1.1 * values.max()) or 1)
        if (values % 1 == 0).all():
            as_whole_numbers(axes.yaxis)
        as_dates(axes)
    return chart


def importance(table: pd.DataFrame) -> Chart:
    from matplotlib.dates import date2num

    table = table.iloc[:, :FEATURES_SHOWN]
    with canvas(height=0.6 + 0.135 * max(table.shape[1], 6), left=1.95, bottom=0.35) as (chart, axes):
        span = date2num(table.index[[0, -1]].to_numpy())
        image = axes.imshow(
            table.T,
            aspect="auto",
            cmap="Blues",
            interpolation="none",
            extent=(*span, table.shape[1] - 0.5, -0.5),
        )
        low, high = np.nanquantile(table, [0.03, 0.97])  # a few extremes would wash out the rest
        image.set_clim(low, high)
        axes.set_yticks(range(table.shape[1]), [words(name)[:30] for name in table], fontsize=8)
        axes.grid(False)
        as_dates(axes, most=4)
        chart.legend = {f"{percent(low)} or less": "#f7fbff", f"{percent(high)} or more": "#08306b"}
    return chart
