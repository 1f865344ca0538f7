"""The command that says what to trade today."""

from pathlib import Path
from typing import Annotated

from typer import Option

import backtester
from backtester.cli.options import Config, Data, Jobs, NoCache, Out, Set, produce, run_arguments


def picks(
    config: Config,
    holdings: Annotated[Path | None, Option(metavar="FILE", help="A table of ticker and shares.")] = None,
    cash: Annotated[float | None, Option(help="Cash at hand; 0 with --holdings, else the config's capital.")] = None,
    data: Data = None,
    out: Out = None,
    changes: Set = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Rank the dataset's last day, and say what to trade."""
    arguments = run_arguments(data, changes, jobs, no_cache)
    produce("picks", config, out, lambda: backtester.picks(config, holdings=holdings, cash=cash, **arguments))
