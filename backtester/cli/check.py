"""`backtester check`: a dataset's coverage, blemishes and faults."""

from pathlib import Path
from typing import Annotated

import typer

from backtester.defaults import MIN_COVERAGE


def check(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The dataset's folder.")],
    min_coverage: Annotated[
        float, typer.Option(min=0, max=1, help="The share of members that must have a price.")
    ] = MIN_COVERAGE,
    everything: Annotated[bool, typer.Option("--all", help="Do not cut long lists short.")] = False,
    accept: Annotated[
        bool, typer.Option("--accept", help="First take your edits to a saved or fetched dataset as meant.")
    ] = False,
) -> None:
    """Report a dataset's coverage and quality. Exits with 1 on a fault."""
    from backtester.data.checks.checkup import check as examine
    from backtester.data.folders import existing_folder
    from backtester.output.folders import accept_changes
    from backtester.report.checkup import checkup_text

    if accept:
        changed = accept_changes(existing_folder(folder))
        typer.echo(f"Accepted as yours: {', '.join(changed) or 'nothing had changed'}\n")
    checkup = examine(folder, min_coverage)
    typer.echo(checkup_text(checkup, min_coverage, everything))
    if not checkup.passed:
        raise typer.Exit(1)
