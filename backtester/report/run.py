"""The report and the terminal summary of one run."""

from typing import Any

import numpy as np
import pandas as pd

from backtester.evaluation.decisions import OWN_COLUMNS
from backtester.evaluation.measurements import EQUAL_WEIGHT
from backtester.evaluation.metrics import RunMetrics
from backtester.evaluation.performance import period_returns
from backtester.report import charts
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
from backtester.report.details import RunDetails
from backtester.report.formats import (
    LABELS,
    headline_figures,
    label,
    number,
    paragraph,
    percent,
    ratio,
    text_table,
    with_search,
    words,
)
from backtester.report.pages import render
from backtester.report.picker import PeriodView, PeriodWithPeers

FEATURES_SHOWN = 30


def run_summary(name: str, metrics: RunMetrics) -> str:
    rows = [
        {
            "": label(series),
            **headline_figures(dict(figures)),
            "Positions": number(getattr(figures, "average_positions", None), ".0f"),
        }
        for series in LABELS
        if (figures := getattr(metrics, series)) and (series != "baseline" or figures.words != EQUAL_WEIGHT)
    ]
    title = f"{name} on {metrics.data.name}, {metrics.start} to {metrics.end}, {metrics.decisions} decisions"
    notes = [paragraph(text) for text in (*with_search(metrics.verdict.text, metrics.search), *metrics.notes)]
    return "\n\n".join([title, text_table(pd.DataFrame(rows)), *notes])


def run_report(
    name: str,
    config: str,
    metrics: RunMetrics,
    equity: pd.DataFrame,
    decisions: pd.DataFrame,
    details: RunDetails,
) -> str:
    equity = equity.set_index("date")
    if "uncapped" in equity:
        equity = equity.drop(columns="slots")  # it is the strategy itself
    traded = decisions[decisions["traded"]].set_index("date")
    band = pd.DataFrame(np.transpose(details.random_band.values), pd.to_datetime(details.random_band.date))
    yearly = period_returns(equity, "Y")
    figures = {
        "growth": charts.growth(equity, band),
        "drawdown": charts.drawdowns(equity.filter(["strategy", "equal_weight", "baseline", "overlay"])),
        "yearly": _yearly(yearly.filter(["strategy", "equal_weight", "baseline", "benchmark"])),
    }
    if not np.isnan(metrics.luck.p_value):
        figures["luck"] = _luck(
            details.random_sharpes, np.nan_to_num(metrics.luck.tested_sharpe, nan=metrics.strategy.sharpe)
        )
    if traded["rank_ic"].notna().any():
        figures["rank_ic"] = _rank_ic(traded["rank_ic"].dropna())
    if deciles := metrics.signal.decile_returns:
        figures["deciles"] = charts.bars(range(1, 11), deciles, "score decile (10 is best)")
    if any(details.regimes):
        regimes = pd.Series(details.regimes, equity.index, dtype="str")
        figures["regimes"] = charts.growth(equity.filter(["strategy", "overlay"]), regimes=regimes)
    over_time = {
        column: _by_decision(traded[column].dropna())
        for column in [*decisions.columns.drop(OWN_COLUMNS, errors="ignore"), "positions"]
        if traded[column].count() > 1
    }
    if details.importance and len(traded) > 1:
        figures["importance"] = _importance(pd.DataFrame(details.importance, traded.index, dtype=float))
    picker = {
        "companies": details.companies,
        "palette": PALETTE,
        "quarters": [_in_units(each) for each in details.quarters],
    }
    return render(
        "run.html",
        name=name,
        config=config,
        m=metrics,
        simulated=metrics.data.simulated,
        series=list(equity),
        figures=figures,
        over_time=over_time,
        yearly=yearly,
        decisions=decisions.to_dict("records"),
        picker=picker,
    )


def _in_units(view: PeriodView) -> dict[str, Any]:
    """For the page's script, with each typical ratio as text."""
    shown = view.dump()
    if isinstance(view, PeriodWithPeers):
        for group in shown["groups"]:
            group["typical"] = [ratio(*pair) for pair in zip(view.ratios, group["typical"], strict=True)]
    return shown


def _yearly(returns: pd.DataFrame) -> Chart:
    with canvas(wide=True, height=2.6) as (chart, axes):
        width, years = 0.8 / returns.shape[1], returns.index.year.to_numpy()
        for position, (name, values) in enumerate(returns.items()):
            axes.bar(years - 0.4 + position * width, values, width, align="edge", color=colour(name, position))
            chart.legend[label(name)] = colour(name, position)
        axes.axhline(0, color=INK, linewidth=0.8)
        as_whole_numbers(axes.xaxis)
        as_percent(axes.yaxis)
    return chart


def _luck(random_sharpes: list[float], own: float) -> Chart:
    with canvas() as (chart, axes):
        axes.hist(pd.Series(random_sharpes, dtype=float).dropna(), 30, color=BAND, histtype="stepfilled")
        axes.axvline(own, color=PALETTE[0], linewidth=2)
        axes.set(xlabel="Sharpe ratio", ylabel="portfolios")
        chart.legend = {"Strategy": PALETTE[0], "Random portfolios": BAND}
    return chart


def _rank_ic(ics: pd.Series) -> Chart:
    with canvas() as (chart, axes):
        axes.vlines(ics.index, 0, ics, color=PALETTE[0], linewidth=min(8, 150 / len(ics)))
        axes.axhline(0, color=INK, linewidth=0.8)
        axes.axhline(ics.mean(), color=PALETTE[1], linestyle="--")
        as_dates(axes)
        chart.legend = {f"Mean, {number(ics.mean(), '.3f')}": PALETTE[1]}
    return chart


def _by_decision(values: pd.Series) -> Chart:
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


def _importance(table: pd.DataFrame) -> Chart:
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
