"""The command that says what to trade today."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import backtester
from backtester.cli.options import Config, Out, produce, with_run_options


@with_run_options
def picks(
    config: Config,
    holdings: Annotated[Path | None, Option(metavar="FILE", help="Tickers and shares, or a broker's export.")] = None,
    cash: Annotated[float | None, Option(help="Cash at hand; else that in --holdings, or the capital.")] = None,
    join: Annotated[bool, Option("--join", help="Order the backtest's current book.")] = False,
    out: Out = None,
    **arguments: Any,
) -> None:
    """Rank the dataset's last day, and say what to trade."""
    produce(
        "picks", config, out, lambda: backtester.picks(config, holdings=holdings, cash=cash, join=join, **arguments)
    )
