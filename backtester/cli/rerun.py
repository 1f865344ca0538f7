"""The command that makes a saved run again."""

from typing import Annotated

import typer

import backtester
from backtester.cli.options import Data, Jobs, NoCache


def rerun(
    saved: Annotated[str, typer.Argument(metavar="DIR|ID", help="A run's folder or log id. Its code is executed.")],
    data: Data = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Run a result's saved source and config again; exit 1 if the figures differ."""
    outcome = backtester.rerun(saved, data, jobs=jobs, cache=not no_cache)
    print(repr(outcome))
    if not outcome.matches:
        raise typer.Exit(1)
