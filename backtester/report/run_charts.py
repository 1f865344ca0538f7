"""The charts of a run's report alone."""

from functools import partial

import numpy as np
import pandas as pd

from backtester.report import marks
from backtester.report.canvas import BAND, GREY, PALETTE, Axis, Chart, colour, named
from backtester.report.charts import DATES, PERCENT
from backtester.report.details import SectorWeights
from backtester.report.formats import label, number, percent, words

FEATURES_SHOWN = 30
SECTORS_SHOWN = 30
ROW_HEIGHT = 17  # pixels


def yearly(returns: pd.DataFrame, benchmark_name: str | None = None) -> Chart:
    """Each year's returns side by side."""
    width, years = 0.8 / returns.shape[1], returns.index.year.to_numpy()
    drawn = [
        marks.bars(
            years - 0.4 + (position + 0.5) * width, values, colour(name, position), label(name, benchmark_name), width
        )
        for position, (name, values) in enumerate(returns.items())
    ]
    return Chart([*drawn, marks.rule("y", 0)], Axis("whole", names={int(year): str(year) for year in years}), PERCENT)


def luck(random_sharpes: list[float], own: float) -> Chart:
    """The strategy's Sharpe ratio among those of random portfolios."""
    counts, edges = np.histogram(pd.Series(random_sharpes, dtype=float).dropna(), 30)
    drawn = [
        marks.bars((edges[:-1] + edges[1:]) / 2, counts, BAND, "Random portfolios", np.diff(edges)),
        marks.rule("x", own, PALETTE[0], "Strategy", width=2.5),
    ]
    return Chart(drawn, Axis(title="Sharpe ratio"), Axis("whole", "portfolios"))


def rank_ic(ics: pd.Series) -> Chart:
    """Each decision's rank IC, and their mean."""
    mean = marks.rule("y", ics.mean(), PALETTE[1], f"Mean, {number(ics.mean(), '.3f')}", width=1.5)
    return Chart([marks.bars(ics.index, ics, PALETTE[0]), marks.rule("y", 0), mean], DATES)


def by_decision(values: pd.Series) -> Chart:
    """Any figure of each decision, on an axis that reaches zero."""
    drawn = [marks.line(values.index, values, PALETTE[0]), marks.points(values.index, values, PALETTE[0], width=3.5)]
    return Chart([marks.rule("y", 0), *drawn], DATES, Axis("whole" if (values % 1 == 0).all() else "number"), 170)


def ranks(dates: list[str], scored: list[int], has_shorts: bool) -> Chart:
    """From rank 1 down to the number scored, with empty marks that the page's search fills for a company."""
    drawn = [
        marks.shading([], [], "var(--gain)", "Held long"),
        *[marks.shading([], [], "var(--loss)", "Held short")] * has_shorts,
        marks.rule("y", 1),
        marks.line([], [], PALETTE[0], "Rank", marks.LEADING),
        marks.points([], [], PALETTE[0], "Rank", width=4),
        marks.line(pd.to_datetime(dates), [count or np.nan for count in scored], GREY, "Companies scored"),
    ]
    return Chart(drawn, DATES, Axis("whole", flipped=True), 180)


def importance(table: pd.DataFrame, signed: bool = False) -> Chart:
    """Decisions x features: shares of a whole, or signed coefficients. Each stands until the next decision."""
    table = table.iloc[:, :FEATURES_SHOWN]
    values, days = table.to_numpy().T, marks.numbers(table.index)
    low, high = np.nanquantile(values, [0.03, 0.97])  # a few extremes would wash out the rest
    if signed:
        high = np.nanquantile(abs(values), 0.97) or np.nanmax(abs(values))
        low = -high
    show = partial(number, spec="+.2g") if signed else percent
    drawn, key = marks.cells(values, low, high, show, np.r_[days, 2 * days[-1] - days[-2]])
    features = named([words(name) for name in table], flipped=True)
    return Chart(drawn, DATES, features, ROW_HEIGHT * max(table.shape[1], 6), key)


def active_weights(sectors: list[SectorWeights], decided: pd.DatetimeIndex, end: pd.Timestamp) -> Chart:
    """The strategy's weights less the baseline's, in the sectors where they differ most; the most favoured first."""
    table = pd.DataFrame(
        [np.subtract(each.strategy, each.baseline) for each in sectors],
        [words(each.sector or "Unknown") for each in sectors],
    )
    table = table.iloc[np.argsort(-table.abs().mean(axis=1).to_numpy())[:SECTORS_SHOWN]]
    table = table.iloc[np.argsort(-table.mean(axis=1).to_numpy())]
    reach = max(round(np.quantile(table.abs(), 0.98), 2), 0.01)  # a few extremes would wash out the rest
    drawn, key = marks.cells(
        table.to_numpy(), -reach, reach, partial(number, spec="+.0%"), np.append(decided, end.to_numpy())
    )
    return Chart(drawn, DATES, named(list(table.index), flipped=True), ROW_HEIGHT * max(len(table), 6), key)
