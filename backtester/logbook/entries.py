"""Reading the log, and forgetting a project."""

from pathlib import Path
from typing import Any

import pandas as pd

from backtester.errors import InputError, suggestion
from backtester.logbook.database import project_or_folder, transaction

FIGURES = ("rank_ic", "rank_ic_t", "p_value", "cagr", "sharpe")
COLUMNS = (
    *("id", "project", "number", "time", "kind", "name", "start", "end"),
    *(*FIGURES, "data", "data_hash", "source_hash", "config"),
)
LARGEST_ID = 2**63 - 1  # SQLite's


def table(project: str | None) -> pd.DataFrame:
    """A project's tries, or every project's, oldest first."""
    with transaction() as log:
        query = f"SELECT {', '.join(COLUMNS)} FROM tries WHERE project = coalesce(?, project) ORDER BY id"
        rows = [tuple(row) for row in log.execute(query, (project,))]
    tries = pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(FIGURES, float))
    days = {name: pd.to_datetime(tries[name]) for name in ("start", "end")}
    return tries.assign(time=pd.to_datetime(tries["time"], utc=True), **days)


def reveals(project: str | None) -> list[dict[str, str]]:
    """The `project`, `time` and `holdout` of a project's reveals, or of every project's, oldest first."""
    with transaction() as log:
        query = "SELECT * FROM reveals WHERE project = coalesce(?, project) ORDER BY rowid"
        return [dict(row) for row in log.execute(query, (project,))]


def projects() -> dict[str, int]:
    """The number of tries of each, which is 0 for one that has only reveals."""
    with transaction() as log:
        revealed = dict(log.execute("SELECT project, 0 FROM reveals").fetchall())
        return revealed | dict(log.execute("SELECT project, count(*) FROM tries GROUP BY project").fetchall())


def named(project: str | None) -> str:
    """The log's name for a project. One that is a folder may be typed as any path to it."""
    name, known = project_or_folder(project), projects()
    folder = str(Path(name).expanduser().resolve())
    return folder if name not in known and folder in known else name


def entry(identity: int) -> tuple[dict[str, Any], dict[str, bytes]]:
    """One try's columns, and its source by path."""
    with transaction() as log:
        row = abs(identity) <= LARGEST_ID and log.execute("SELECT * FROM tries WHERE id = ?", (identity,)).fetchone()
        if not row:
            raise InputError(f"The log has no entry {identity}. `backtester log --all` lists them.")
        files = log.execute("SELECT path, text FROM sources WHERE hash = ? ORDER BY rowid", (row["source_hash"],))
        return dict(row), dict(files.fetchall())


def forget(project: str) -> None:
    """Delete its tries and reveals, and the source that no other project ran."""
    if project not in (known := projects()):
        raise InputError(f"The log has no project '{project}'. {suggestion(project, known) if known else ''}")
    with transaction(write=True) as log:
        log.execute("DELETE FROM tries WHERE project = ?", (project,))
        log.execute("DELETE FROM reveals WHERE project = ?", (project,))
        log.execute("DELETE FROM sources WHERE hash NOT IN (SELECT source_hash FROM tries)")
