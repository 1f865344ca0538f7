"""Daily factor returns from Kenneth French's data library."""

import io
import re
from collections.abc import Iterator
from functools import partial
from zipfile import ZipFile

import pandas as pd

from backtester.sources.store import Download, Store
from backtester.sources.web import Client, Failed

FOLDER = "/pages/faculty/ken.french/ftp"
ARCHIVES = {
    "F-F_Research_Data_5_Factors_2x3_daily_CSV": {
        "Mkt-RF": "market",
        "SMB": "size",
        "HML": "value",
        "RMW": "profitability",
        "CMA": "investment",
    },
    "F-F_Momentum_Factor_daily_CSV": {"Mom": "momentum"},
}


def downloads(client: Client, store: Store) -> Iterator[Download]:
    for archive in ARCHIVES:
        yield Download(archive, _file(archive), partial(_fetch, client, store, archive))


def factors_table(store: Store) -> pd.DataFrame | None:
    tables = [table for archive in ARCHIVES if (table := store.table(_file(archive))) is not None]
    return pd.concat(tables, axis=1, sort=True) if tables else None


def _parse(content: bytes, names: dict[str, str]) -> pd.DataFrame:
    """The one table in the archive stands between prose and a copyright line, in percent."""
    with ZipFile(io.BytesIO(content)) as archive:
        text = archive.read(archive.namelist()[0]).decode("latin-1")
    lines = [line.replace(" ", "").rstrip(",") for line in text.splitlines()]
    rows = [line for line in lines if re.match(r"\d{8},|,\w", line)]
    table = pd.read_csv(io.StringIO("\n".join(rows)), index_col=0)[list(names)].rename(columns=names)
    table.index = pd.to_datetime(table.index.astype(str), format="%Y%m%d").rename("date")
    return table.where(table > -99) / 100


def _file(archive: str) -> str:
    return f"factors/{archive}.parquet"


def _fetch(client: Client, store: Store, archive: str) -> bytes:
    table = client.get("french", f"{FOLDER}/{archive}.zip", partial(_parse, names=ARCHIVES[archive]))
    if table.empty:
        raise Failed("an empty table")
    return store.merged(_file(archive), table)
