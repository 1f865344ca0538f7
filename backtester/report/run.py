"""The report of one run."""

from typing import Any

import numpy as np
import pandas as pd

from backtester.evaluation.decisions import OWN_COLUMNS
from backtester.evaluation.metrics import RunMetrics
from backtester.evaluation.performance import period_returns
from backtester.portfolio.reasons import Reason
from backtester.report import charts, run_charts
from backtester.report.canvas import PALETTE, Chart
from backtester.report.details import RunDetails
from backtester.report.formats import ratio
from backtester.report.lookup import lookup
from backtester.report.pages import render
from backtester.report.picker import PeriodView, PeriodWithPeers, with_later_days
from backtester.report.run_summary import run_opening


def run_report(
    name: str,
    config: str,
    metrics: RunMetrics,
    equity: pd.DataFrame,
    decisions: pd.DataFrame,
    scores: pd.DataFrame,
    trades: pd.DataFrame,
    contributions: pd.DataFrame | None,
    details: RunDetails,
) -> str:
    equity = equity.set_index("date")
    if "uncapped" in equity:
        equity = equity.drop(columns="slots")  # it is the strategy itself
    traded = decisions[decisions["traded"]].set_index("date")
    yearly = period_returns(equity, "Y")
    companies = lookup(details, equity["strategy"], scores, trades, contributions)
    figures = _charts(metrics, equity, yearly, traded, details)
    figures["ranks"] = run_charts.ranks(companies.dates, companies.scored, Reason.BOTTOM_SCORE in set(trades["reason"]))
    over_time = {
        column: run_charts.by_decision(traded[column].dropna())
        for column in [*decisions.columns.drop(OWN_COLUMNS, errors="ignore"), "positions"]
        if traded[column].count() > 1
    }
    views = with_later_days(details.quarters, details.companies[0], trades, equity.index)
    picker = {
        "companies": details.companies,
        "palette": PALETTE,
        "quarters": [_in_units(each) for each in views],
    }
    return render(
        "run.html",
        name=name,
        config=config,
        m=metrics,
        statement=run_opening(metrics),
        simulated=metrics.data.simulated,
        series=list(equity),
        figures=figures,
        over_time=over_time,
        yearly=yearly,
        decisions=decisions.to_dict("records"),
        picker=picker,
        sectors_shown=run_charts.SECTORS_SHOWN,
        sector_neutral=details.sector_neutral,
        names=dict(zip(*details.companies, strict=True)),
        lookup=companies.dump(),
    )


def _charts(
    metrics: RunMetrics, equity: pd.DataFrame, yearly: pd.DataFrame, traded: pd.DataFrame, details: RunDetails
) -> dict[str, Chart]:
    """By name, those that this run has the figures for."""
    band = pd.DataFrame(np.transpose(details.random_band.values), pd.to_datetime(details.random_band.date))
    figures = {
        "growth": charts.growth(equity, band, benchmark_name=metrics.data.benchmark_name),
        "drawdown": charts.drawdowns(equity.filter(["strategy", "equal_weight", "baseline", "overlay"])),
        "yearly": run_charts.yearly(
            yearly.filter(["strategy", "equal_weight", "baseline", "benchmark"]), metrics.data.benchmark_name
        ),
    }
    if not np.isnan(metrics.luck.p_value):
        figures["luck"] = run_charts.luck(
            details.random_sharpes, np.nan_to_num(metrics.luck.tested_sharpe, nan=metrics.strategy.sharpe)
        )
    if traded["rank_ic"].notna().any():
        figures["rank_ic"] = run_charts.rank_ic(traded["rank_ic"].dropna())
    if deciles := metrics.signal.decile_returns:
        figures["deciles"] = charts.bars(range(1, 11), deciles, "score decile (10 is best)")
    if any(details.regimes):
        regimes = pd.Series(details.regimes, equity.index, dtype="str")
        figures["regimes"] = charts.growth(equity.filter(["strategy", "overlay"]), regimes=regimes)
    for kind, weights in {"importance": details.importance, "coefficients": details.coefficients}.items():
        if weights and len(traded) > 1:
            table = pd.DataFrame(weights, traded.index, dtype=float)
            figures[kind] = run_charts.importance(table, signed=kind == "coefficients")
    if any(each.sector for each in details.sector_weights):
        figures["sector_weights"] = run_charts.active_weights(details.sector_weights, traded.index, equity.index[-1])
    return figures


def _in_units(view: PeriodView) -> dict[str, Any]:
    """For the page's script, with each typical ratio as text."""
    shown = view.dump()
    if isinstance(view, PeriodWithPeers):
        for group in shown["groups"]:
            group["typical"] = [ratio(*pair) for pair in zip(view.ratios, group["typical"], strict=True)]
    return shown
