"""The commands that take a config or a finished run."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import backtester
from backtester.cli.options import Config, Data, Jobs, NoCache, Out, Set, pairs, produce, run_arguments
from backtester.errors import InputError
from backtester.output import require_writable


def run(
    config: Config = "demo",
    data: Data = None,
    out: Out = None,
    changes: Set = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Backtest a strategy and write its report."""
    arguments = run_arguments(data, changes, jobs, no_cache)
    produce("run", config, out, lambda: backtester.run(config, **arguments))


def sweep(
    config: Config,
    vary: Annotated[
        list[str] | None, Option(metavar="KEY=VALUES", help="5..15 or a,b,c. Repeat it for a grid.")
    ] = None,
    seeds: Annotated[int, Option(metavar="N", help="Seeds for each variant.")] = 1,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    data: Data = None,
    out: Out = None,
    changes: Set = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Try many settings, and price the search."""
    arguments, varied = run_arguments(data, changes, jobs, no_cache), dict(pairs("--vary", vary))
    if len(varied) < len(vary or []):
        raise InputError("--vary names a key twice. List all its values once, as in --vary strategy.k=5..8,11.")
    if not varied and seeds == 1:
        raise InputError("Nothing varies. Add --vary KEY=VALUES, as in --vary portfolio.top=5,10,20, or --seeds N.")
    produce(
        "sweep",
        config,
        out,
        lambda: backtester.sweep(config, varied, seeds=seeds, scheduler=scheduler, **arguments),
    )


def audit(
    config: Config,
    data: Data = None,
    out: Annotated[Path | None, Option("--out", metavar="DIR", help="Also write audit.txt there.")] = None,
    changes: Set = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Look for leaks. Exits 1 on a finding."""
    if out:
        require_writable(out.expanduser(), "audit")
    result = backtester.audit(config, **run_arguments(data, changes, jobs, no_cache))
    print(result)
    if out:
        result.save(out)
    raise typer.Exit(0 if result.passed else 1)


def compare(
    runs: Annotated[list[Path], Argument(metavar="DIR...", help="Folders that `run` wrote.")], out: Out = None
) -> None:
    """Put finished runs side by side, over their common dates."""
    produce("compare", "", out, lambda: backtester.compare(runs))
