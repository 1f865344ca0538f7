"""The charts of a study of signals."""

import pandas as pd

from backtester.report import marks
from backtester.report.canvas import BAND, PALETTE, Axis, Chart, named
from backtester.report.charts import DATES, growth
from backtester.report.formats import number
from backtester.studying.figures import Choice, Detail

WEIGHTINGS = {"equal": "Equal", "market_cap": "By cap"}
ICS = {"rank_ic": "Rank IC", "specific_ic": "Specific IC"}


def of_signal(detail: Detail, ics: pd.DataFrame, spreads: pd.DataFrame) -> dict[str, Chart | None]:
    curves = spreads.dropna(axis=1, how="all").rename(columns=WEIGHTINGS)
    return {
        "ics": _running_sums(ics) if len(ics) > 1 else None,
        "spreads": growth(curves) if len(curves) else None,
        "choices": _choices(detail.choices) if detail.choices else None,
    }


def correlations(table: dict[str, dict[str, float]]) -> Chart:
    """Signals x signals. The columns go by number, as names would not fit under them."""
    drawn, key = marks.cells(pd.DataFrame(table, dtype=float).to_numpy(), -1, 1, number)
    columns = named([str(n) for n in range(1, len(table) + 1)], "signal, numbered as in the rows")
    rows = named([f"{n}. {name}" for n, name in enumerate(table, 1)], flipped=True)
    return Chart(drawn, columns, rows, max(160, 20 * len(table)), key)


def _running_sums(ics: pd.DataFrame) -> Chart:
    drawn = [
        marks.line(ics.index, ics[name].cumsum().ffill(), colour, label, width=1.6)
        for (name, label), colour in zip(ICS.items(), PALETTE, strict=False)
    ]
    return Chart([marks.rule("y", 0), *drawn], DATES)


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
    ts = [each.t for each in choices]
    drawn = [marks.zone("x", -2, 2, BAND, "Within 2 of zero")]
    labels: list[str] = []
    for (_, taken), colour in zip(options.items(), PALETTE, strict=False):
        rows, names = pd.factorize(taken)
        drawn.append(marks.points(ts, len(labels) + rows, colour, width=7, opacity=0.75))
        labels += list(names)
    return Chart(drawn, Axis(title="t of the spread"), named(labels, flipped=True))
