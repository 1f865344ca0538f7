"""The report and the terminal summary of a sweep."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from backtester.evaluation.luck import Band
from backtester.evaluation.statement import Statement
from backtester.report import marks
from backtester.report.canvas import BAND, GREY, INK, PALETTE, Axis, Chart, named
from backtester.report.formats import number, percent, text_table
from backtester.report.forwarding import without_folders
from backtester.report.opening import opening, summary
from backtester.report.pages import render
from backtester.sweeping.metrics import SweepMetrics
from backtester.sweeping.trials import HEADLINE, column_of

TITLES = {"sharpe": "Sharpe ratio", "cagr": "CAGR", "rank_ic": "Rank IC", "silhouette": "Silhouette"}
TERMINAL_ROWS = 30
Z_90 = 1.645


def sweep_summary(name: str, table: pd.DataFrame, metrics: SweepMetrics) -> str:
    keys = list(metrics.varied) or ["seed"]
    means = _judged(table, metrics).groupby(keys, sort=False)[["cagr", "sharpe", "max_drawdown", "rank_ic"]].mean()
    shown = means if len(means) <= TERMINAL_ROWS else means.nlargest(TERMINAL_ROWS, "sharpe")
    forms = {"cagr": percent, "sharpe": number, "max_drawdown": percent, "rank_ic": partial(number, spec=".3f")}
    rows = pd.DataFrame({figure: shown[figure].map(form) for figure, form in forms.items()})
    title = f"Sweep of {name} on {metrics.provenance.data}, {metrics.start} to {metrics.end}"
    seeds = table["seed"].nunique() if metrics.varied else 1
    caption = f"Means over {seeds} seeds" if seeds > 1 else "One trial a row"
    caption += ", with the overlay" * (metrics.judged == "overlay")
    caption += f"; the {len(shown)} best of {len(means)} variants" * (len(shown) < len(means))
    failures = [
        f"Failed: {', '.join(f'{key}={row[key]}' for key in dict.fromkeys([*keys, 'seed']))}: {row['error']}"
        for row in table.dropna(subset="error").drop_duplicates("error").head(5).to_dict("records")
    ]
    if failures:
        failures.append(f"{metrics.failed} of {metrics.trials} trials failed; sweep.csv has each one's error.")
    figures = [f"{caption}\n{text_table(rows.reset_index())}", *failures]
    return summary(title, _opening(metrics), figures, metrics.provenance.simulated)


def sweep_report(name: str, config: str, table: pd.DataFrame, metrics: SweepMetrics) -> str:
    judged = _judged(table, metrics)
    varied = metrics.varied or {"seed": list(table["seed"])}
    shown = [figure for figure in TITLES if judged[figure].notna().any()]
    sections = {
        key: {TITLES[figure]: _against(judged, key, values, figure, metrics) for figure in shown}
        for key, values in varied.items()
    }
    maps = {TITLES[figure]: _heat_map(judged, varied, figure) for figure in shown[:2] if len(varied) > 1}
    return render(
        "sweep.html",
        name=name,
        config=config,
        m=metrics,
        statement=_opening(metrics),
        simulated=metrics.provenance.simulated,
        sections=sections,
        heat_maps=maps,
        rows=judged.to_dict("records"),
    )


def _opening(metrics: SweepMetrics) -> Statement:
    return opening(metrics.statement, metrics.notes, metrics.search)


def _judged(table: pd.DataFrame, metrics: SweepMetrics) -> pd.DataFrame:
    return table.assign(**{name: table[column_of(metrics.judged, name)] for name in HEADLINE})


def _against(table: pd.DataFrame, key: str, values: list[Any], figure: str, metrics: SweepMetrics) -> Chart:
    places = table[key].map(values.index)
    means = table[figure].groupby(places).mean()
    drawn = []
    band = getattr(metrics.luck, figure, None)
    if figure == "rank_ic":
        error = (table["rank_ic"] / table["rank_ic_t"]).median()
        band = Band(low=-Z_90 * error, median=0, high=Z_90 * error)
    if band and not np.isnan(band.low):
        drawn.append(marks.zone("y", band.low, band.high, BAND, "Luck, 5th to 95th percentile"))
    if np.isfinite(baseline := getattr(metrics.baseline, figure, np.nan)):
        drawn.append(marks.rule("y", baseline, INK, "The best trial's baseline"))
    if len(table) > len(means):
        drawn.append(marks.points(places, table[figure], GREY, "Each trial"))
    if not all(isinstance(value, str | bool) for value in values):
        drawn.append(marks.line(means.index, means, PALETTE[0], "Mean"))
    drawn.append(marks.points(means.index, means, PALETTE[0], "Mean", width=7))
    choices = {values.index(k): str(count) for k, count in metrics.silhouette_choice.items() if k in values}
    if key == metrics.silhouette_setting and choices:
        name = "Decisions at which silhouette chose that value"
        drawn.append(marks.notes(list(choices), list(choices.values()), PALETTE[1], name))
    return Chart(drawn, _settings(key, values), Axis("percent" if figure == "cagr" else "number"))


def _heat_map(table: pd.DataFrame, varied: dict[str, list[Any]], figure: str) -> Chart:
    (across, columns), (down, rows) = list(varied.items())[:2]
    places = [table[down].map(rows.index), table[across].map(columns.index)]
    means = table[figure].groupby(places).mean().unstack().to_numpy()
    drawn, key = marks.cells(means, np.nanmin(means), np.nanmax(means), percent if figure == "cagr" else number)
    return Chart(drawn, _settings(across, columns), _settings(down, rows), key=key)


def _settings(key: str, values: list[Any]) -> Axis:
    return named([without_folders(str(value)) for value in values], key)
