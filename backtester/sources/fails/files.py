"""Downloading the half-monthly files that the SEC's page links to, and reading their prices back."""

import io
import json
import re
import zipfile
from collections.abc import Collection
from datetime import date
from functools import partial
from urllib.parse import urljoin, urlsplit

import pandas as pd

from backtester.sources.store import Download, Outcome, Store, now
from backtester.sources.web import ADDRESSES, Absent, Client, Failed, address

SERVICE = "SEC fails-to-deliver"
PAGE_PATH = "/data-research/sec-markets-data/fails-deliver-data"
LINKS_FILE = "fails/links.json"
FIRST_MONTH = date(2018, 3, 1)  # overlaps the end of the WIKI table
BYTES_IN_A_FILE = 1_250_000  # on average
EVER = pd.Timestamp(0, tz="UTC")  # a published file does not change
LINK = re.compile(r"""href\s*=\s*["']?([^"'\s>]*cnsfails(\d{6}[ab])[\w-]*\.zip)""", re.IGNORECASE)
# The price is the last field, however many stray bars the description holds.
ROW = re.compile(r"^(\d{8})\|(\w+)\|([^|\n]*)\|.*\| *(\d*\.?\d+)[ |\r]*$", re.MULTILINE)


def update(client: Client, store: Store, start: date) -> Outcome:
    """Fetch the files since `start` that are not stored yet. `client` is the SEC's."""
    page = store.update(SERVICE, [Download("the list of files", LINKS_FILE, partial(_links, client))])
    if page.stopped:
        return page
    links = json.loads(store.read(LINKS_FILE) or "{}")
    due = [half for half in _halves(start) if half in links]
    files = store.update(SERVICE, (Download(h, _file(h), partial(_fetch, client, links[h]), EVER) for h in due))
    files.absent += page.absent
    files.failed |= page.failed
    return files


def is_stored(store: Store) -> bool:
    return any(store.folder.glob(_file("*")))


def bytes_due(store: Store, start: date) -> int:
    """About how much `update` will download. The latest files may not be published yet."""
    listed = json.loads(store.read(LINKS_FILE) or "{}")
    expected = [half for half in _halves(start) if half in listed or half > max(listed, default="")]
    return BYTES_IN_A_FILE * sum(not store.written(_file(half)) for half in expected)


def stored_rows(store: Store, column: str, values: Collection[str]) -> pd.DataFrame:
    """`settled`, `cusip`, `symbol` and `price`, wherever `column` is one of `values`."""
    paths = sorted(store.folder.glob(_file("*")))
    return pd.concat(pd.read_parquet(path, filters=[(column, "in", ["-", *values])]) for path in paths)


def _halves(start: date) -> list[str]:
    months = pd.period_range(max(start, FIRST_MONTH), now().date(), freq="M")
    return [month + half for month in months.strftime("%Y%m") for half in "ab"]


def _file(half: str) -> str:
    return f"fails/{half}.parquet"


def _links(client: Client) -> bytes:
    return json.dumps(client.get("sec", PAGE_PATH, _parse_links)).encode()


def _parse_links(content: bytes) -> dict[str, str]:
    """Paths by half month. Links to other hosts are left out, as requests carry the user's contact."""
    paths = {}
    for link, half in LINK.findall(content.decode("latin-1")):
        url = urlsplit(urljoin(ADDRESSES["sec"] + PAGE_PATH, link.removeprefix(address("sec"))))
        if url.hostname in ("www.sec.gov", "sec.gov"):
            paths[half.lower()] = url.path
    if not paths:
        raise ValueError("the page links to no files")
    return paths


def _fetch(client: Client, path: str) -> bytes:
    try:
        return client.get("sec", path, _parse_file).to_parquet(index=False, compression="zstd")
    except Absent:
        raise Failed("the page's link leads nowhere") from None


def _parse_file(content: bytes) -> pd.DataFrame:
    """Every symbol is kept: any may join the index later, and a dying company's changes."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        text = b"\n".join(map(archive.read, archive.namelist())).replace(b"\0", b"").decode("latin-1")
    rows = pd.DataFrame(ROW.findall(text), columns=["settled", "cusip", "symbol", "price"])
    if rows.empty:
        raise ValueError("the file has no prices")
    settled = pd.to_datetime(rows["settled"], format="%Y%m%d", errors="coerce")
    rows = rows.assign(settled=settled, symbol=rows["symbol"].str.strip(), price=rows["price"].astype(float))
    return rows[settled.notna() & rows["price"].gt(0)].sort_values(["cusip", "settled"])
