"""The report and the terminal summary of a sweep."""

from typing import Any

import numpy as np
import pandas as pd

from backtester.evaluation.luck import Band
from backtester.evaluation.statement import Statement
from backtester.report.canvas import BAND, GREY, INK, PALETTE, Chart, as_percent, canvas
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
    rows = shown.agg({"cagr": lambda values: values.map(percent), "sharpe": lambda values: values.map(number)})
    rows["max_drawdown"], rows["rank_ic"] = (
        shown["max_drawdown"].map(percent),
        shown["rank_ic"].map(number, spec=".3f"),
    )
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
    with canvas(bottom=0.6) as (chart, axes):
        axes.scatter(places, table[figure], s=12, color=PALETTE[0], alpha=0.35, linewidths=0, zorder=3)
        ordered = not all(isinstance(value, str | bool) for value in values)
        axes.plot(means.index, means, "o-" if ordered else "o", color=PALETTE[0], markersize=4, zorder=4)
        chart.legend = {"Mean": PALETTE[0], "Each trial": PALETTE[0] + "59"}
        band = getattr(metrics.luck, figure, None)
        if figure == "rank_ic":
            error = (table["rank_ic"] / table["rank_ic_t"]).median()
            band = Band(low=-Z_90 * error, median=0, high=Z_90 * error)
        if band and not np.isnan(band.low):
            axes.axhspan(band.low, band.high, color=BAND, alpha=0.6, linewidth=0)
            chart.legend["Luck, 5th to 95th percentile"] = BAND
        if np.isfinite(baseline := getattr(metrics.baseline, figure, np.nan)):
            axes.axhline(baseline, color=INK, linestyle="--", linewidth=0.9)
            chart.legend["The best trial's baseline"] = INK
        choices = {k: count for k, count in metrics.silhouette_choice.items() if k in values}
        if key == metrics.silhouette_setting and choices:
            axes.margins(y=0.15)
            for k, count in choices.items():
                axes.text(
                    values.index(k),
                    0.02,
                    count,
                    transform=axes.get_xaxis_transform(),
                    ha="center",
                    color=PALETTE[1],
                    weight="bold",
                )
            chart.legend["Decisions at which silhouette chose that value"] = PALETTE[1]
        _name_places(axes.xaxis, key, values)
        axes.set_xlim(-0.5, len(values) - 0.5)
        if figure == "cagr":
            as_percent(axes.yaxis)
    return chart


def _heat_map(table: pd.DataFrame, varied: dict[str, list[Any]], figure: str) -> Chart:
    (across, columns), (down, rows) = list(varied.items())[:2]
    places = [table[down].map(rows.index), table[across].map(columns.index)]
    means = table[figure].groupby(places).mean().unstack().to_numpy()
    show = percent if figure == "cagr" else number
    with canvas(height=3.4, left=1.1, bottom=0.6) as (chart, axes):
        image = axes.imshow(means, aspect="auto", cmap="Blues", origin="lower", interpolation="none")
        if len(columns) <= 8 and len(rows) <= 16:
            for (row, column), value in np.ndenumerate(means):
                ink = GREY if np.isnan(value) else "white" if image.norm(value) > 0.6 else INK
                axes.text(column, row, show(value), ha="center", va="center", color=ink, fontsize=8)
        _name_places(axes.xaxis, across, columns)
        _name_places(axes.yaxis, down, rows)
        axes.grid(False)
        chart.legend = {show(np.nanmin(means)): "#f7fbff", show(np.nanmax(means)): "#08306b"}
    return chart


def _name_places(axis: Any, key: str, values: list[Any]) -> None:
    names = [without_folders(str(value))[-14:] for value in values]
    step = -(-sum(len(name) + 1 for name in names) // 55)
    axis.set_ticks(range(0, len(values), step), names[::step])
    axis.set_label_text(key)
