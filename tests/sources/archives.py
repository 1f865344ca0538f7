"""Any prices, laid out as the WIKI mirror's and the SEC's routes.

Prices are given by symbol: a series of closes by date, or a table with `raw_close` and any of `adj_close`,
`split`, `volume` and `cusip`.
"""

import io
import zipfile
import zlib
from datetime import date

import pandas as pd

from backtester.sources.fails.files import PAGE_PATH
from backtester.sources.membership.members import Member
from backtester.sources.membership.spells import OPEN, Spell
from backtester.sources.wiki.archive import MIRROR_PATH

WIKI = f"/wiki{MIRROR_PATH}"
FAILS_PAGE = f"/sec{PAGE_PATH}"
FAILS_HEADER = "SETTLEMENT DATE|CUSIP|SYMBOL|QUANTITY (FAILS)|DESCRIPTION|PRICE"


def member(ticker, *spells):
    """Each spell is a symbol, its first day, and its end or None."""
    own = [Spell(s, date.fromisoformat(a), date.fromisoformat(b) if b else OPEN) for s, a, b in spells]
    return Member(ticker, "", "", (), tuple(own))


def zipped(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


def wiki_csv(prices):
    tables = []
    for symbol, quotes in _tables(prices):
        close, volume = quotes["raw_close"], quotes.get("volume", 1e6)
        adjusted = quotes.get("adj_close", close)
        columns = {"ticker": symbol.replace(".", "_"), "date": quotes.index}
        columns |= dict.fromkeys(["open", "high", "low", "close"], close)
        columns |= {"volume": volume, "ex-dividend": 0.0, "split_ratio": quotes.get("split", 1.0)}
        columns |= dict.fromkeys(["adj_open", "adj_high", "adj_low", "adj_close"], adjusted)
        tables.append(pd.DataFrame(columns | {"adj_volume": volume}))
    return pd.concat(tables).to_csv(index=False)


def wiki_routes(prices):
    return {WIKI: zipped("WIKI_PRICES.csv", wiki_csv(prices))}


def fails_files(prices):
    """Text by half month, such as `201901a`. Each close settles on the next weekday."""
    lines = {}
    for symbol, quotes in _tables(prices):
        symbol = symbol.replace(".", "")
        quotes = quotes.assign(cusip=quotes.get("cusip", f"{zlib.crc32(symbol.encode()):08X}0"))
        days = (quotes.index + pd.offsets.BDay()).strftime("%Y%m%d")
        for day, cusip, close in zip(days, quotes["cusip"], quotes["raw_close"], strict=True):
            half = day[:6] + ("a" if day[6:] < "15" else "b")
            lines.setdefault(half, []).append(f"{day}|{cusip}|{symbol}|100|{symbol} INC|{close:.2f}")
    return {
        half: "\n".join([FAILS_HEADER, *sorted(rows), f"Trailer record count {len(rows)}", ""])
        for half, rows in lines.items()
    }


def fails_file_routes(files):
    """The SEC's page and a zip for each text, by half month."""
    paths = {half: f"/files/data/fails-deliver-data/cnsfails{half}.zip" for half in files}
    routes = {f"/sec{path}": zipped(f"cnsfails{half}.txt", files[half]) for half, path in paths.items()}
    return routes | {FAILS_PAGE: "".join(f'<a href="{path}">{half}</a>' for half, path in paths.items())}


def fails_routes(prices):
    return fails_file_routes(fails_files(prices))


def _tables(prices):
    for symbol, quotes in prices.items():
        table = quotes.to_frame("raw_close") if isinstance(quotes, pd.Series) else quotes
        yield symbol, table.dropna(subset="raw_close")
