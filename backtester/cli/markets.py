"""The commands that study series by themselves."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import backtester
from backtester.cli.options import Out, produce
from backtester.defaults import EPSILON, MAX_K, MIN_OVERLAP

Start = Annotated[str | None, Option(metavar="DATE", help="The first day, as 2015-01-01.")]
End = Annotated[str | None, Option(metavar="DATE", help="The last day.")]
K = Annotated[int | None, Option("--k", metavar="N", help="Fix the number of groups.")]
Seed = Annotated[int, Option(metavar="N", help="Seeds K-means.")]


def regimes(
    file: Annotated[
        str | None, Argument(help="Dates and closes, or a dataset's folder; else the Nasdaq Composite.")
    ] = None,
    start: Start = None,
    end: End = None,
    k: K = None,
    column: Annotated[str | None, Option(metavar="NAME", help="The series to use, if there are several.")] = None,
    seed: Seed = 0,
    out: Out = None,
) -> None:
    """Find the market regimes of one series."""
    produce(
        "regimes",
        file or "",
        out,
        lambda: backtester.regimes(file, start=start, end=end, k=k, column=column, seed=seed),
    )


def comovement(
    file: Annotated[str, Argument(help="Daily closes, wide or long, or a dataset's folder.")],
    titles: Annotated[Path | None, Option(metavar="FILE", help="A table of names and titles.")] = None,
    kind: Annotated[str | None, Option(help="price or probability; by default, by the values.")] = None,
    start: Start = None,
    end: End = None,
    k: K = None,
    max_k: Annotated[int, Option(metavar="N", help="The most groups to try.")] = MAX_K,
    min_overlap: Annotated[int, Option(metavar="N", help="Days that a pair must share.")] = MIN_OVERLAP,
    epsilon: Annotated[float, Option(help="How far probabilities are kept from 0 and 1.")] = EPSILON,
    seed: Seed = 0,
    out: Out = None,
) -> None:
    """Find groups of series that move together."""
    options: dict[str, Any] = {"kind": kind, "max_k": max_k, "min_overlap": min_overlap, "epsilon": epsilon}
    produce(
        "comovement",
        file,
        out,
        lambda: backtester.comovement(file, titles=titles, start=start, end=end, k=k, seed=seed, **options),
    )
