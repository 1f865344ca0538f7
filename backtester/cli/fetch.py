"""`backtester fetch`: free data from outside services."""

import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Build or update a dataset from free services.", no_args_is_help=True)

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write or update.")]


@app.command()
def sp500(
    out: Out = Path("data/sp500"),
    contact: Annotated[
        str | None,
        typer.Option(metavar="EMAIL", envvar="BACKTESTER_CONTACT", help="Your address, which the SEC requires."),
    ] = None,
    start: Annotated[str, typer.Option(metavar="DATE", help="The dataset's first day.")] = "2007-01-01",
    tiingo_per_hour: Annotated[int, typer.Option(min=1, help="Requests that your Tiingo plan allows.")] = 50,
    jobs: Annotated[int, typer.Option(help="Processes that parse filings; -1 is one on each core.")] = -1,
    wiki: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own copy of Quandl's WIKI table, as zip or CSV.")
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Sit out Tiingo's hourly quota.")] = False,
) -> None:
    """S&P 500 members by date, with prices and with fundamentals by filing date.

    Dead companies come from two public archives, and from Tiingo if TIINGO_API_KEY is set.
    Run it again to resume or update.
    """
    from backtester.sources import fetch_sp500

    if not contact and sys.stdin.isatty():
        contact = typer.prompt("The SEC asks who is downloading. Your email address")
    fetched = fetch_sp500(
        out, contact=contact, start=start, tiingo_per_hour=tiingo_per_hour, jobs=jobs, wiki=wiki, wait=wait
    )
    _finish(fetched, fetched.complete)


@app.command()
def polymarket(
    out: Out = Path("data/polymarket"),
    count: Annotated[int, typer.Option(help="How many markets, by volume traded.")] = 200,
    tag: Annotated[str | None, typer.Option(help="Only this topic: a name such as politics, or a number.")] = None,
    status: Annotated[str, typer.Option(help="all, open or closed.")] = "all",
) -> None:
    """Daily closes and titles of the most traded prediction markets, ready for comovement."""
    from backtester.sources import fetch_polymarket

    fetched = fetch_polymarket(out, count=count, tag=tag, status=status)
    _finish(fetched, fetched.complete)


def _finish(summary: object, complete: bool) -> None:
    typer.echo(summary)
    if not complete:
        raise typer.Exit(1)
