"""The commands that read the log of tries."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

import backtester
from backtester.cli.destination import REPORTS
from backtester.cli.options import Out
from backtester.errors import InputError
from backtester.output import save_files

app = typer.Typer()
Project = Annotated[str | None, Option("--project", metavar="NAME", help="By default the current folder.")]
Order = Literal["time", "rank_ic", "rank_ic_t", "cagr", "sharpe"]


@app.callback(invoke_without_command=True)
def listing(
    command: typer.Context,
    project: Project = None,
    everything: Annotated[bool, Option("--all", help="Every project.")] = False,
    sort: Annotated[Order, Option(help="The latest, or the highest, first.")] = "time",
    limit: Annotated[int, Option(metavar="N", min=1, help="Rows to show.")] = 30,
) -> None:
    """List this project's tries and reveals; or `log show ID`, `log page`, `log forget`."""
    command.obj = project
    if everything and command.invoked_subcommand:
        raise InputError(f"--all only lists. `log {command.invoked_subcommand}` takes one project at a time.")
    if command.invoked_subcommand is None:
        from backtester.logbook import entries
        from backtester.report.tries import tries_listing

        name = None if everything else entries.named(project)
        ordered = entries.table(name).sort_values("id" if sort == "time" else sort, ascending=False, kind="stable")
        print(tries_listing(ordered, limit, entries.projects(), entries.reveals(name)))


@app.command()
def show(identity: Annotated[int, Argument(metavar="ID")]) -> None:
    """One try's figures, config and source."""
    from backtester.logbook.entries import entry
    from backtester.report.tries import entry_text

    print(entry_text(*entry(identity)))


@app.command()
def page(command: typer.Context, project: Project = None, out: Out = None) -> None:
    """Draw the project's search."""
    from backtester.report.log import log_report

    tries = backtester.log(project or command.obj)
    if tries.empty:
        raise InputError("This project has no tries yet. `backtester log` names those that have.")
    files = {"report.html": log_report(tries["project"].iloc[0], tries), "log.csv": tries}
    print(f"Wrote {save_files(out or REPORTS / 'log', files, 'log') / 'report.html'}")


@app.command()
def forget(
    command: typer.Context,
    project: Project = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Delete a project's tries and reveals, for good."""
    from backtester.logbook import entries

    name = entries.named(project or command.obj)
    if (tries := entries.projects().get(name)) is not None and not yes:
        reveals = len(entries.reveals(name))
        typer.confirm(f"Forget {name} (tries: {tries:,}, reveals: {reveals:,})? This cannot be undone.", abort=True)
    entries.forget(name)
    print(f"Forgot {name}.")
