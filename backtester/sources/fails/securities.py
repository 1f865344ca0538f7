"""From the files' rows to members' prices. A symbol finds the security; its CUSIP then follows it."""

from collections.abc import Hashable, Mapping
from datetime import date, timedelta
from functools import cache, partial
from itertools import pairwise

import numpy as np
import pandas as pd

from backtester.sources.edgar.company_facts import read_company
from backtester.sources.edgar.facts import facts_files
from backtester.sources.fails.files import is_stored, stored_rows
from backtester.sources.fails.splits import splits_in
from backtester.sources.membership.members import Member
from backtester.sources.membership.spells import NEAR
from backtester.sources.membership.symbols import Claim, claims
from backtester.sources.prices.quotes import quotes_table
from backtester.sources.prices.shares import filed_counts
from backtester.sources.store import Store

Rows = Mapping[Hashable, pd.DataFrame]

PLACEHOLDERS = (0.01, 1.0)
LONGEST_CLOSURE = pd.Timedelta(days=5)
HANDOVER = timedelta(days=7)  # the lists' dates are this rough when a symbol changes hands
ISSUER = slice(6)  # of a CUSIP
LARGEST_STEP = 0.2  # between one issuer's last price and its successor's first


def histories(store: Store, members: list[Member], calendar: pd.DatetimeIndex) -> dict[str, pd.DataFrame]:
    """Quotes tables by ticker, on the days that have a price and no others. `adj_close` lacks dividends."""
    if not (is_stored(store) and members):
        return {}
    claimed = claims(store, members)
    named = stored_rows(store, "symbol", {claim.symbol for own in claimed.values() for claim in own})
    rows = _on_trading_days(stored_rows(store, "cusip", set(named["cusip"].unique())), calendar)
    by_symbol, by_cusip = (dict(iter(rows.groupby(column))) for column in ("symbol", "cusip"))

    found = {}
    for member in members:
        if line := _line(claimed[member.ticker], by_symbol, by_cusip):
            prices = pd.concat(line)
            splits = splits_in(prices, cache(partial(_share_counts, store, member)))
            adjusted = prices["price"] * splits.cumprod() / splits.prod()
            found[member.ticker] = quotes_table(prices.index, adjusted, prices["price"], splits)
    return found


def _on_trading_days(rows: pd.DataFrame, calendar: pd.DatetimeIndex) -> pd.DataFrame:
    """A price is the close of the last trading day before settlement, even if the banks were shut on it."""
    before = calendar.searchsorted(rows["settled"]) - 1
    rows = rows.set_axis(calendar[before].rename("date"))
    return rows[(before >= 0) & (rows["settled"] - rows.index <= LONGEST_CLOSURE)].sort_index(kind="stable")


def _line(own: list[Claim], by_symbol: Rows, by_cusip: Rows) -> list[pd.DataFrame]:
    """The member's securities, oldest first: those of its days in the index, and any that adjoin them."""
    symbols = {claim.symbol for claim in own} & set(by_symbol)
    held = {
        cusip
        for symbol, start, end in own
        if symbol in symbols
        for cusip in _between(by_symbol[symbol], start + HANDOVER, end - HANDOVER)["cusip"].unique()
    }
    cusips = sorted({cusip for symbol in symbols for cusip in by_symbol[symbol]["cusip"].unique()})
    securities = [rows for cusip in cusips if len(rows := _cleaned(by_cusip[cusip], symbols))]
    securities.sort(key=lambda rows: rows.index[0])
    line = [rows for rows in securities if rows["cusip"].iloc[0] in held]
    if not line:
        return []
    for rows in securities:
        if _succeeds(line[-1], rows):
            line.append(rows)
    for rows in reversed(securities):
        if _succeeds(rows, line[0]):
            line.insert(0, rows)
    return [*(old[old.index < new.index[0]] for old, new in pairwise(line)), line[-1]]


def _between(rows: pd.DataFrame, start: date, end: date) -> pd.DataFrame:
    days = rows.index.to_numpy().astype("datetime64[D]")
    return rows[(days >= np.datetime64(start)) & (days < np.datetime64(end))]


def _cleaned(rows: pd.DataFrame, symbols: set[str]) -> pd.DataFrame:
    """One security's real closes: no placeholders, and no repeats of the last price once trading stops."""
    suspect = rows["price"].isin(PLACEHOLDERS)
    plausible = (rows["price"] / rows["price"].mask(suspect).ffill()).between(0.5, 2)
    rows = rows[~suspect | plausible]
    if rows["settled"].duplicated().any():  # under two symbols at once, so trust only the member's
        rows = rows[rows["symbol"].isin(symbols)]
    rows = rows[~rows.index.duplicated()]  # trades settle on some days when the market is shut
    repeat = rows["price"].diff().eq(0)
    return rows[~(repeat & (repeat.shift(-1, fill_value=True) | repeat.shift(fill_value=False)))]


def _succeeds(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether holders of `old` got `new`: it starts as the other ends, from the same issuer or at its price."""
    if new.index[0] <= old.index[0] or abs(new.index[0] - old.index[-1]) > NEAR:
        return False
    same_issuer = old["cusip"].iloc[0][ISSUER] == new["cusip"].iloc[0][ISSUER]
    return same_issuer or abs(new["price"].iloc[0] / old["price"].iloc[-1] - 1) < LARGEST_STEP


def _share_counts(store: Store, member: Member) -> pd.Series:
    return filed_counts(read_company(facts_files(store, member)))
