"""The report and the terminal summary of a reveal."""

from collections.abc import Iterator

import pandas as pd

from backtester.evaluation.holdout import MIN_DECISIONS, Prediction, RevealMetrics
from backtester.report import charts
from backtester.report.formats import MISSING, number, paragraph, text_table
from backtester.report.pages import render

HEADERS = ["", "Earlier", "Sealed", "Predicted (95%)", "Result"]
FIGURES = {
    "rank_ic": ("Rank IC", ".3f"),
    "cagr": ("CAGR", ".1%"),
    "sharpe": ("Sharpe", ".2f"),
    "lead": ("Lead over baseline", ".1%"),
}


def reveal_summary(name: str, metrics: RevealMetrics) -> str:
    title = f"Reveal of {name} from {metrics.holdout}{' (simulated data)' * metrics.provenance.simulated}"
    table = text_table(pd.DataFrame(_rows(metrics), columns=HEADERS))
    return "\n\n".join([title, table, *map(paragraph, [*_findings(metrics), *metrics.notes])])


def reveal_report(name: str, config: str, metrics: RevealMetrics, equity: pd.DataFrame) -> str:
    values = equity.set_index("date")
    return render(
        "reveal.html",
        name=name,
        config=config,
        m=metrics,
        simulated=metrics.provenance.simulated,
        headers=HEADERS,
        rows=_rows(metrics),
        findings=list(_findings(metrics)),
        sealed=charts.growth(values[pd.Timestamp(metrics.sealed.start) :]),
        whole=charts.growth(values),
    )


def _rows(metrics: RevealMetrics) -> list[list[str]]:
    spans = metrics.earlier, metrics.sealed
    rows = [
        ["From the close of", *(str(span.start) for span in spans), "", ""],
        ["To", *(str(span.end) for span in spans), "", ""],
        ["Years", *(number(span.years, ".1f") for span in spans), "", ""],
        ["Decisions with an IC", *(f"{span.decisions:,}" for span in spans), "", ""],
    ]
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


def _findings(metrics: RevealMetrics) -> Iterator[str]:
    yield _verdict(metrics)
    if metrics.reveals is not None:
        again = " Only the first is a clean test: what was changed since then was changed knowing these years."
        yield f"This is reveal {metrics.reveals:,} of project {metrics.project}.{again * (metrics.reveals > 1)}"
    if (tries := metrics.tries_that_saw) is not None:
        tainted = ", so they are not a clean test" * bool(tries)
        yield f"{tries:,} earlier {'try' if tries == 1 else 'tries'} had already seen the sealed dates{tainted}."


def _verdict(metrics: RevealMetrics) -> str:
    if metrics.too_short:
        return (
            f"The {'sealed' if metrics.sealed.is_too_short else 'earlier'} period is too short to tell: it takes a "
            f"year, and {MIN_DECISIONS} decisions with a rank IC."
        )
    figures = {title: getattr(metrics, key) for key, (title, _) in FIGURES.items()}
    sentences = []
    for position in ("below", "above", "within", None):
        if names := ", ".join(title for title, each in figures.items() if each.position == position):
            lead = f"{position.capitalize()} what the earlier years predicted" if position else "Undefined"
            sentences.append(f"{lead}: {names}.")
    if wide := ", ".join(title for title, each in figures.items() if each.position == "within" and each.too_wide):
        sentences.append(f"But for these the interval is too wide to tell, as 0 is within it too: {wide}.")
    return " ".join(sentences)
