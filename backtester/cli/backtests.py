"""The commands that take a config or a finished run."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import backtester
from backtester.cli.options import Config, Out, pairs, produce, with_run_options
from backtester.errors import InputError
from backtester.output import require_writable


@with_run_options
def run(config: Config = "demo", out: Out = None, **arguments: Any) -> None:
    """Backtest a strategy and write its report."""
    produce("run", config, out, lambda: backtester.run(config, **arguments))


@with_run_options
def sweep(
    config: Config,
    vary: Annotated[
        list[str] | None, Option(metavar="KEY=VALUES", help="5..15 or a,b,c. Repeat it for a grid.")
    ] = None,
    seeds: Annotated[int, Option(metavar="N", help="Seeds for each variant.")] = 1,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    out: Out = None,
    **arguments: Any,
) -> None:
    """Try many settings, and price the search."""
    varied = dict(pairs("--vary", vary))
    if len(varied) < len(vary or []):
        raise InputError("--vary names a key twice. List all its values once, as in --vary strategy.k=5..8,11.")
    if not varied and seeds == 1:
        raise InputError("Nothing varies. Add --vary KEY=VALUES, as in --vary portfolio.top=5,10,20, or --seeds N.")
    produce(
        "sweep", config, out, lambda: backtester.sweep(config, varied, seeds=seeds, scheduler=scheduler, **arguments)
    )


@with_run_options
def audit(
    config: Config,
    out: Annotated[Path | None, Option("--out", metavar="DIR", help="Also write audit.txt there.")] = None,
    **arguments: Any,
) -> None:
    """Look for leaks. Exits 1 on a finding."""
    if out:
        require_writable(out.expanduser(), "audit")
    result = backtester.audit(config, **arguments)
    print(result)
    if out:
        result.save(out)
    raise typer.Exit(0 if result.passed else 1)


def compare(
    runs: Annotated[list[Path], Argument(metavar="DIR...", help="Folders that `run` wrote.")], out: Out = None
) -> None:
    """Put finished runs side by side, over their common dates."""
    produce("compare", "", out, lambda: backtester.compare(runs))
