"""The command that studies signals."""

from typing import Annotated

from typer import Argument, Option

import backtester
from backtester.cli.options import Data, Jobs, NoCache, Out, Set, produce, run_arguments


def signal(
    configs: Annotated[
        list[str],
        Argument(metavar="CONFIG...", help="Config files, .py files, tables of scores, built-ins' names, or library."),
    ],
    beyond: Annotated[
        str | None, Option(metavar="A,B", help="Known signals to take out; by default the library's nearest.")
    ] = None,
    data: Data = None,
    out: Out = None,
    changes: Set = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Judge signals by their ICs and spreads, and by what they add to known ones."""
    arguments = run_arguments(data, changes, jobs, no_cache)
    source = configs[0] if len(configs) == 1 else ""
    produce("signal", source, out, lambda: backtester.signal(*configs, beyond=beyond, **arguments))
