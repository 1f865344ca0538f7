"""How a result opens, on its page and in the terminal: alarms, headline, evidence, figures, and then caveats."""

import textwrap
from collections.abc import Iterable

from backtester.evaluation.search import Standing
from backtester.evaluation.statement import Statement
from backtester.report.formats import WIDTH, paragraph

SIMULATED = "Simulated data. These figures say nothing of real markets."


def opening(statement: Statement, notes: Iterable[str], search: Standing | None = None) -> Statement:
    """The statement, with the result's notes among its caveats, and with what the search does to it."""
    parts = {"caveats": [*statement.caveats, *notes]}
    if search:
        place = "alarms" if search.overturns else "evidence"
        parts[place] = [*getattr(statement, place), search.text]
    return statement.model_copy(update=parts)


def summary(title: str, statement: Statement, figures: Iterable[str], simulated: bool) -> str:
    """For the terminal. `figures` are blocks of text, such as tables."""
    blocks = [
        title + f"\n{SIMULATED}" * simulated,
        *map(paragraph, statement.alarms),
        "\n".join([paragraph(f"{statement.headline}. {statement.sentence}"), *map(_bullet, statement.evidence)]),
        *figures,
    ]
    if statement.caveats:
        blocks.append("\n".join(["Caveats", *map(_bullet, statement.caveats)]))
    return "\n\n".join(blocks)


def _bullet(text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent="- ", subsequent_indent="  ")
