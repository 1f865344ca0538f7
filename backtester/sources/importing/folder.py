"""Daily quotes: a file for each ticker, as Yahoo, Tiingo and Stooq give them, or one long file."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from backtester.data.schema import PRICES
from backtester.errors import InputError
from backtester.sources.importing import Imported, Options
from backtester.sources.importing.columns import columns_of, typed
from backtester.tables.reader import read_table
from backtester.tables.shapes import from_wide
from backtester.tables.table import Table
from backtester.wording import listed

QUOTES = replace(
    PRICES,
    name="quotes",
    optional=("ticker", "adj_close", "raw_close", "close", "volume", "split_factor"),
    aliases={**PRICES.aliases, "ticker": (*PRICES.aliases["ticker"], "name"), "volume": ("vol",)},
    may_be_left_off=("volume",),  # as Stooq's early rows do
)
CLOSES = ("adj_close", "raw_close", "close")
_ADDED_TO_NAME = r"(_us)?(_d)?( ?\(\d+\))?$"  # by Stooq, and by a browser to a second download


def read(paths: list[Path], options: Options) -> Imported:
    """Prices, and from Tiingo's files also closes as traded, volume and splits."""
    assumed, parts = [], []
    named_after: dict[str, Path] = {}
    for path in paths:
        if not path.stat().st_size:  # Stooq's archives hold some
            assumed.append(f"{path.name} is empty, and is left out.")
            continue
        rows, said = _quotes(read_table(path, QUOTES), path, options)
        if "ticker" not in rows:
            ticker = re.sub(_ADDED_TO_NAME, "", path.stem).upper()
            if (other := named_after.setdefault(ticker, path)) != path:
                raise InputError(f"{other} and {path} are both {ticker}, and may be adjusted differently. Keep one.")
            rows["ticker"] = ticker
            said.append("Where a file has no ticker column, its name is the ticker.")
        parts.append(rows)
        assumed += said
    if not parts:
        raise InputError(f"{listed([path.name for path in paths], 5)}: empty. Download the quotes again.")

    quotes = pd.concat(parts, ignore_index=True)
    quotes["ticker"] = quotes["ticker"].astype("str").str.removesuffix(".US")
    if (is_index := quotes["ticker"].str.startswith("^")).any():
        indexes = listed(sorted(quotes["ticker"][is_index].unique()), 5)
        if is_index.all():
            raise InputError(f"{indexes}: an index is no stock. Give the quotes of companies.")
        assumed.append(f"Left out, as an index is no stock: {indexes}.")
        quotes = quotes[~is_index]
    frames = {"prices": quotes.filter(["date", "ticker", "adj_close", "raw_close", "volume"])}
    if "split_factor" in quotes:
        splits = quotes.loc[quotes["split_factor"].fillna(1) != 1, ["ticker", "date", "split_factor"]]
        frames["splits"] = splits.rename(columns={"split_factor": "ratio"})
    assumed.append("Every ticker is in the universe while it has prices. Dead companies without a file are missed.")
    return Imported(frames, list(dict.fromkeys(assumed)))


def _quotes(table: Table, path: Path, options: Options) -> tuple[pd.DataFrame, list[str]]:
    """One file's rows, with `adj_close` and whatever is known to be as traded, and what was assumed."""
    closes = [column for column in CLOSES if column in table]
    if not closes and columns_of(path) & {"close", "adjclose"}:  # the reader makes yfinance's three header rows wide
        rows = from_wide(table).melt(value_name="adj_close", ignore_index=False).reset_index()
        return rows, ["Of yfinance's files, Adj Close is the total-return close, or without it Close."]
    if "adj_close" not in table:
        table.require("close")
    rows = typed(table)
    table.refuse_cells((rows[closes] <= 0).to_numpy(), closes, "is zero or less. Correct or clear it.")
    if "ticker" in rows:
        table.refuse(rows["ticker"].isna(), "ticker", "is empty. Fill it in.")

    said = []
    if "split_factor" in rows and "close" in rows:
        table.require("adj_close")  # Tiingo's close jumps at a split
        rows["raw_close"] = rows["close"]
        said.append("Beside splitFactor, close and volume are as traded, as in Tiingo's files.")
    if "adj_close" not in rows:
        if not options.without_dividends:
            raise InputError(
                f"{table.label} has a close but no adjusted close, so returns may lack dividends. Download adjusted "
                "closes, or accept these with --without-dividends (in Python, without_dividends=True)."
            )
        rows["adj_close"] = rows["close"]
        said.append("Closes stand for total returns, as you said: adjusted for splits, with no dividends added.")
    if "raw_close" not in rows:
        rows = rows.drop(columns="volume", errors="ignore")
        said.append(
            "A close or volume that may be adjusted for later splits, as Yahoo's are, is not taken to be as traded. "
            "Such tickers have no raw_close, and so no market cap."
        )
    return rows, said
