"""The charts of a study of signals."""

import numpy as np
import pandas as pd

from backtester.report.canvas import BAND, INK, PALETTE, Chart, as_dates, canvas
from backtester.report.charts import growth
from backtester.report.formats import number
from backtester.studying.figures import Choice, Detail

WEIGHTINGS = {"equal": "Equal", "market_cap": "By cap"}
ICS = {"rank_ic": "Rank IC", "specific_ic": "Specific IC"}
LABELLED_CELLS = 12  # signals, up to which correlations are written out


def of_signal(detail: Detail, ics: pd.DataFrame, spreads: pd.DataFrame) -> dict[str, Chart | None]:
    curves = spreads.dropna(axis=1, how="all").rename(columns=WEIGHTINGS)
    return {
        "ics": _running_sums(ics) if len(ics) > 1 else None,
        "spreads": growth(curves) if len(curves) else None,
        "choices": _choices(detail.choices) if detail.choices else None,
    }


def correlations(table: dict[str, dict[str, float]]) -> Chart:
    values, names = pd.DataFrame(table).to_numpy(), [name[:28] for name in table]
    with canvas(wide=True, height=min(2.8 + 0.17 * len(names), 12), left=1.9, bottom=1.7) as (chart, axes):
        axes.imshow(values, aspect="auto", cmap="RdBu", vmin=-1, vmax=1, interpolation="none")
        if len(names) <= LABELLED_CELLS:
            for (row, column), value in np.ndenumerate(values):
                ink = "white" if abs(value) > 0.6 else INK
                axes.text(column, row, number(value), ha="center", va="center", color=ink)
        axes.set_xticks(range(len(names)), names, rotation=60, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(names)), names)
        axes.grid(False)
        chart.legend = {"-1": "#67001f", "0": "#f7f7f7", "1": "#053061"}
    return chart


def _running_sums(ics: pd.DataFrame) -> Chart:
    with canvas(wide=True) as (chart, axes):
        for (name, label), colour in zip(ICS.items(), PALETTE, strict=False):
            axes.plot(ics.index.to_numpy(), ics[name].cumsum().ffill().to_numpy(), color=colour)
            chart.legend[label] = colour
        axes.axhline(0, color=INK, linewidth=0.8)
        as_dates(axes, most=9)
    return chart


def _choices(choices: list[Choice]) -> Chart:
    """A row for each option, with a dot for every spread that takes it."""
    options = pd.DataFrame(
        {
            "quantiles": [f"{each.quantiles} quantiles" for each in choices],
            "weighting": [WEIGHTINGS[each.weighting] for each in choices],
            "sectors": ["Within sectors" if each.sector_neutral else "Across sectors" for each in choices],
            "schedule": [each.schedule.capitalize() for each in choices],
        }
    )
    ts = np.array([each.t for each in choices])
    labels: list[str] = []
    with canvas(wide=True, height=3.2, left=1.2) as (chart, axes):
        axes.axvspan(-2, 2, color=BAND, alpha=0.4, linewidth=0)
        for (_, taken), colour in zip(options.items(), PALETTE, strict=False):
            rows, names = pd.factorize(taken)
            axes.plot(ts, len(labels) + rows, "o", color=colour, alpha=0.55, markersize=5, markeredgewidth=0)
            labels += list(names)
        axes.set_yticks(range(len(labels)), labels)
        axes.set(xlabel="t of the spread", ylim=(len(labels) - 0.5, -0.5))
        chart.legend = {"Within 2 of zero": BAND}
    return chart
