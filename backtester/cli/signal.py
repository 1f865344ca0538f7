"""The command that studies signals."""

from typing import Annotated, Any

from typer import Argument, Option

import backtester
from backtester.cli.options import Out, produce, with_run_options


@with_run_options
def signal(
    configs: Annotated[
        list[str],
        Argument(metavar="CONFIG...", help="Config files, .py files, tables of scores, built-ins' names, or library."),
    ],
    beyond: Annotated[
        str | None, Option(metavar="A,B", help="Known signals to take out; by default the library's nearest.")
    ] = None,
    out: Out = None,
    **arguments: Any,
) -> None:
    """Judge signals by their ICs and spreads, and by what they add to known ones."""
    source = configs[0] if len(configs) == 1 else ""
    produce("signal", source, out, lambda: backtester.signal(*configs, beyond=beyond, **arguments))
