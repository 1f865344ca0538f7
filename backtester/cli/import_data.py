"""`backtester import`: a vendor's files, saved as a checked dataset."""

from pathlib import Path
from typing import Annotated

import typer


def import_data(
    kind: Annotated[str, typer.Argument(metavar="KIND", help="folder, wrds, sharadar or simfin.")],
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders, zipped or not.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The dataset's folder, to be written.")],
    onto: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Your prices or dataset, for files that hold no prices.")
    ] = None,
    without_dividends: Annotated[
        bool, typer.Option("--without-dividends", help="Accept closes that leave dividends out.")
    ] = False,
) -> None:
    """Turn a vendor's files into a dataset, and say what was assumed. Exits with 1 on a fault."""
    from backtester.api.import_data import import_data as convert

    done = convert(kind, paths, out, onto=onto, without_dividends=without_dividends)
    typer.echo(done)
    if done.faults:
        raise typer.Exit(1)
