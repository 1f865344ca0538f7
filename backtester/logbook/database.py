"""The log's file: where it lives, its format, and one transaction on it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from backtester.errors import InputError

FORMAT = 1
WAIT_SECONDS = 30  # for another run's write
_TABLES = (
    """CREATE TABLE tries (
        id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, number INTEGER NOT NULL, key TEXT NOT NULL,
        time TEXT, kind TEXT, name TEXT, start TEXT, end TEXT,
        rank_ic REAL, rank_ic_t REAL, p_value REAL, cagr REAL, sharpe REAL, trace BLOB,
        data TEXT, data_hash TEXT, source_hash TEXT, config TEXT, provenance TEXT,
        UNIQUE (project, key), UNIQUE (project, number))""",
    "CREATE TABLE sources (hash TEXT, path TEXT, text BLOB, PRIMARY KEY (hash, path))",
    "CREATE TABLE reveals (project TEXT NOT NULL, time TEXT, holdout TEXT)",
)


class UnusableLog(InputError):
    """The log is off, damaged or out of reach. A run goes on without it."""


def location() -> Path | None:
    """The log's file, or None if the log is off."""
    from platformdirs import user_data_path

    folder = os.environ.get("BACKTESTER_LOG", "").strip()
    if folder.lower() == "off":
        return None
    return Path(folder or user_data_path("backtester")).expanduser() / "log.sqlite"


def project_or_folder(project: str | None) -> str:
    return project or str(Path.cwd())


@contextmanager
def transaction(write: bool = False) -> Iterator[sqlite3.Connection]:
    """All of it is kept, or none. A log that does not exist yet reads as empty."""
    if (path := location()) is None:
        raise UnusableLog("The log is off. Unset BACKTESTER_LOG, or make it name a folder.")
    try:
        if write:
            path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path if write or path.exists() else ":memory:", WAIT_SECONDS)) as log:
            log.row_factory = sqlite3.Row
            log.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            _require_format(log, path)
            yield log
            if write:
                log.commit()
    except (OSError, sqlite3.Error, UnicodeError) as error:
        raise UnusableLog(f"The log {path} cannot be used: {error}. BACKTESTER_LOG can name another folder.") from None


def _require_format(log: sqlite3.Connection, path: Path) -> None:
    (found,) = log.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise UnusableLog(f"{path} is in log format {found}; this version reads {FORMAT}. Upgrade backtester.")
    if not found:
        for statement in (*_TABLES, f"PRAGMA user_version = {FORMAT}"):
            log.execute(statement)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
