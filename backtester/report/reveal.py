"""The report and the terminal summary of a reveal."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from backtester.evaluation.holdout import MIN_DECISIONS, Prediction, RevealMetrics
from backtester.evaluation.statement import Statement
from backtester.report import charts, marks
from backtester.report.formats import MISSING, number, text_table
from backtester.report.opening import opening, summary
from backtester.report.pages import render

HEADERS = ["", "Earlier", "Sealed", "Predicted (95%)", "Result"]
FIGURES = {
    "rank_ic": ("Rank IC", ".3f"),
    "cagr": ("CAGR", ".1%"),
    "sharpe": ("Sharpe", ".2f"),
    "lead": ("Lead over baseline", ".1%"),
}
HEADLINES = {  # the first position that any figure has decides
    "below": "The sealed years were worse than predicted",
    "above": "The sealed years were better than predicted",
    "within": "The sealed years were within the predicted range",
    None: "The sealed years cannot be judged",
}


def reveal_summary(name: str, metrics: RevealMetrics) -> str:
    table = text_table(pd.DataFrame([*([*row, "", ""] for row in _periods(metrics)), *_rows(metrics)], columns=HEADERS))
    return summary(f"Reveal of {name} from {metrics.holdout}", _opening(metrics), [table], metrics.provenance.simulated)


def reveal_report(name: str, config: str, metrics: RevealMetrics, equity: pd.DataFrame) -> str:
    values = equity.set_index("date")
    sealed = values[pd.Timestamp(metrics.sealed.start) :]
    level = (values.iloc[0] / sealed.iloc[0]).where(sealed.iloc[0] > 0, 0)  # so that neither line has a head start
    whole, seal = charts.growth(values), marks.rule("x", np.datetime64(metrics.holdout), name="Sealed from here")
    return render(
        "reveal.html",
        name=name,
        config=config,
        m=metrics,
        simulated=metrics.provenance.simulated,
        headers=HEADERS,
        rows=_rows(metrics),
        periods=_periods(metrics),
        statement=_opening(metrics),
        sealed=charts.growth(sealed * level),
        whole=replace(whole, marks=[seal, *whole.marks]),
    )


def _periods(metrics: RevealMetrics) -> list[list[str]]:
    spans = metrics.earlier, metrics.sealed
    return [
        ["From the close of", *(str(span.start) for span in spans)],
        ["To", *(str(span.end) for span in spans)],
        ["Years", *(number(span.years, ".1f") for span in spans)],
        ["Decisions with an IC", *(f"{span.decisions:,}" for span in spans)],
    ]


def _rows(metrics: RevealMetrics) -> list[list[str]]:
    rows = []
    for key, (title, spec) in FIGURES.items():
        each: Prediction = getattr(metrics, key)
        interval = " to ".join(number(bound, spec) for bound in each.interval) if each.position else MISSING
        result = each.position or MISSING
        if each.position and metrics.too_short:
            result += ", but too short to tell"
        elif each.position == "within" and each.too_wide:
            result += ", but too wide to tell"
        rows.append([title, number(each.earlier, spec), number(each.sealed, spec), interval, result])
    return rows


def _opening(metrics: RevealMetrics) -> Statement:
    verdict, looks = _verdict(metrics), dict(_looks(metrics))
    parts = {
        "alarms": [text for text, clean in looks.items() if not clean],
        "evidence": [*verdict.evidence, *(text for text, clean in looks.items() if clean)],
    }
    return opening(verdict.model_copy(update=parts), metrics.notes)


def _looks(metrics: RevealMetrics) -> Iterator[tuple[str, bool]]:
    """How often the sealed years have been seen, and whether that leaves them a clean test."""
    if (reveals := metrics.reveals) is not None:
        again = " Only the first is a clean test: what was changed since then was changed knowing these years."
        yield f"This is reveal {reveals:,} of project {metrics.project}.{again * (reveals > 1)}", reveals == 1
    if (tries := metrics.tries_that_saw) is not None:
        seen = f"{tries:,} earlier {'try' if tries == 1 else 'tries'} of this project had already seen the sealed dates"
        yield f"{seen}{', so they are not a clean test' * bool(tries)}.", not tries


def _verdict(metrics: RevealMetrics) -> Statement:
    if metrics.too_short:
        return Statement(
            headline=f"The {'sealed' if metrics.sealed.is_too_short else 'earlier'} period is too short to tell",
            sentence=f"It takes a year, and {MIN_DECISIONS} decisions with a rank IC.",
        )
    figures = {title: getattr(metrics, key) for key, (title, _) in FIGURES.items()}
    lines = {}
    for position in HEADLINES:
        if names := ", ".join(title for title, each in figures.items() if each.position == position):
            lead = f"{position.capitalize()} what the earlier years predicted" if position else "Undefined"
            lines[position] = f"{lead}: {names}."
    wide = [title for title, each in figures.items() if each.position == "within" and each.too_wide]
    if len(wide) == len(figures):
        return Statement(
            headline="The predictions are too wide to tell",
            sentence="Every figure lies within what the earlier years predicted, but so does 0.",
        )
    return Statement(
        headline="The sealed years were mixed" if {"below", "above"} <= set(lines) else HEADLINES[next(iter(lines))],
        sentence=f"Too wide to tell, as 0 is within the interval too: {', '.join(wide)}." * bool(wide),
        evidence=list(lines.values()),
    )
