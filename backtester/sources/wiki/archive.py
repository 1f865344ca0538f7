"""Getting the WIKI table once, and keeping a file for each symbol that was ever in the index."""

import hashlib
from contextlib import suppress
from datetime import date
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd

from backtester.errors import InputError
from backtester.sources.membership import lists
from backtester.sources.membership.members import Member
from backtester.sources.membership.symbols import claims
from backtester.sources.resumable import bytes_held, download
from backtester.sources.store import Download, Outcome, Store
from backtester.sources.web import Absent, Blocked, Client, Failed, address, override
from backtester.sources.wiki.table import COLUMNS, NOT_THE_TABLE, Table, read_symbols

SERVICE, LABEL = "Quandl WIKI", "the table"
LAST_DAY = date(2018, 3, 27)
MIRROR_PATH = "/api/v1/datasets/download/marketneutral/quandl-wiki-prices-us-equites"
MIRROR_QUERY = "?datasetVersionNumber=1"
MIRROR_BYTES = 463_184_323
MIRROR_SHA256 = "adfd226694c6f3ec2c56b585d973764180a39a3ec516601721e90096dc1de94f"
SYMBOLS_FILE = "wiki/symbols.txt"  # written last, so it says that the table was read to its end


def update(client: Client, store: Store, members: list[Member], own_copy: Path | None = None) -> Outcome:
    """Read the user's `own_copy` (zip or CSV) or else, if no table is stored yet, download one."""
    if own_copy is None:
        due = [] if is_stored(store) else [Download(LABEL, SYMBOLS_FILE, partial(_fetch, client, store, members))]
        return store.update(SERVICE, due)
    try:
        table = read_symbols(own_copy, _ever_members(store, members))
    except OSError as error:
        raise InputError(
            f"Cannot read {own_copy}: {error.strerror}. Give --wiki the table's zip or CSV file."
        ) from None
    except NOT_THE_TABLE as error:
        raise InputError(
            f"{own_copy} is not a whole WIKI table: {error}. Give --wiki the zip or CSV file as it was "
            f"downloaded, with the columns {', '.join(COLUMNS)}."
        ) from None
    store.write(SYMBOLS_FILE, _keep(store, table))
    return Outcome(SERVICE, fetched=[LABEL])


def is_stored(store: Store) -> bool:
    return store.written(SYMBOLS_FILE) is not None


def bytes_due(store: Store, own_copy: Path | None = None) -> int:
    """About how much `update` will download."""
    if own_copy or is_stored(store):
        return 0
    return max(MIRROR_BYTES - sum(bytes_held(_archive(store, url)) for url in _addresses()), 0)


def symbol_file(symbol: str) -> str:
    return f"wiki/prices-{symbol}.parquet"


def _addresses() -> list[str]:
    """Another address may be a base, as for every service, or the file's own."""
    given = address("wiki")
    parts = urlsplit(given)
    if parts.query or parts.path.lower().endswith((".zip", ".csv", MIRROR_PATH)):
        return [given]
    return [given + MIRROR_PATH + MIRROR_QUERY, *([given] if override("wiki") else [])]


def _archive(store: Store, url: str) -> Path:
    """Named for its address, so that the start of one file never gets the end of another."""
    return store.path(f"wiki-{hashlib.sha256(url.encode()).hexdigest()[:12]}.download")


def _fetch(client: Client, store: Store, members: list[Member]) -> bytes:
    first, *others = (partial(_table_at, client, store, members, url) for url in _addresses())
    try:
        return _keep(store, first())
    except (Absent, Blocked, Failed):
        for other in others:
            with suppress(Absent):
                return _keep(store, other())
        raise


def _table_at(client: Client, store: Store, members: list[Member], url: str) -> Table:
    path = _archive(store, url)
    download(client, url, path, "Downloading WIKI")
    try:
        if override("wiki") or _sha256(path) == MIRROR_SHA256:  # the pin is of one upload, not of the table
            return read_symbols(path, _ever_members(store, members))
        fault = "the mirror's archive does not match its pinned hash"
    except NOT_THE_TABLE:
        fault = "the reply is not a whole WIKI table"
    path.unlink()
    raise Failed(f"{fault}; try again, or give your own copy with --wiki")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _ever_members(store: Store, members: list[Member]) -> set[str]:
    """Whatever this run's start, so that an earlier one needs no second download."""
    groups = (members, lists.stored_members(store, date.min))
    return {claim.symbol for group in groups for own in claims(store, group).values() for claim in own}


def _keep(store: Store, table: Table) -> bytes:
    """Store each symbol's rows, and only then let go of the archive. Returns the list of symbols."""
    for symbol, pieces in table.items():
        rows, stored = pd.concat(pieces), store.table(symbol_file(symbol))
        if stored is None or len(rows) >= len(stored):  # a copy that was cut short must not cost what we have
            store.write(symbol_file(symbol), rows.to_parquet(index=False))
    for path in store.folder.glob("wiki-*.download"):
        path.unlink()
    return "\n".join(sorted({*table, *(store.read(SYMBOLS_FILE) or b"").decode().split()})).encode()
