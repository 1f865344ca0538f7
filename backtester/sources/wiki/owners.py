"""Whose prices the WIKI table holds. It has one history for a symbol, however many companies used it."""

from collections import defaultdict
from contextlib import suppress
from datetime import date, timedelta
from functools import reduce

import pandas as pd

from backtester.sources.membership.members import Member
from backtester.sources.membership.spells import NEAR, YEAR
from backtester.sources.membership.symbols import Claim, claims
from backtester.sources.prices.histories import days_priced, member_days
from backtester.sources.prices.quotes import quotes_table
from backtester.sources.store import Store
from backtester.sources.web import Absent
from backtester.sources.wiki.archive import symbol_file

# MFC Industrial's history spans Millipore's whole time in the index, so no rule on dates tells them apart.
OTHER_COMPANIES = {"MIL"}
LONGEST_PAUSE = timedelta(days=14)
BRIEF = timedelta(days=90)
LARGEST_STEP = 0.2  # between a company's old symbol and its new one


def histories(store: Store, members: list[Member], calendar: pd.DatetimeIndex) -> dict[str, pd.DataFrame]:
    """Quotes tables by ticker, for the members that the table prices on some of their days in `calendar`."""
    claimants: dict[str, list[tuple[Claim, Member]]] = defaultdict(list)
    claimed = claims(store, members)
    for member in members:
        for claim in claimed[member.ticker]:
            claimants[claim.symbol].append((claim, member))

    pieces: dict[Member, list[pd.DataFrame]] = defaultdict(list)
    for symbol, rivals in claimants.items():
        if symbol not in OTHER_COMPANIES and (rows := store.table(symbol_file(symbol))) is not None:
            with suppress(Absent):
                for life in _lives(rows):
                    if owner := _owner(life.index[0].date(), life.index[-1].date(), rivals):
                        pieces[owner].append(life)

    found = {}
    for member, own in pieces.items():
        days = member_days(member, calendar)
        own.sort(key=lambda piece: -days_priced(piece, days))
        if days_priced(own[0], days):
            found[member.ticker] = reduce(_joined, own)
    return found


def _lives(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """The stretches of unbroken trading. After a death come flat bars, or a pause and the next owner's."""
    columns = rows[["adj_close", "close", "split_ratio", "volume", "ex-dividend"]]
    quotes = quotes_table(rows["date"], *(column for _, column in columns.items()))
    quotes = quotes[quotes["adj_close"].gt(0) & quotes["raw_close"].gt(0)]
    flat = quotes["raw_close"].diff().eq(0)
    stuck = flat & flat.shift(-1, fill_value=True) & quotes["volume"].diff().eq(0)
    quotes = quotes[~(flat & ~quotes["volume"].gt(0) | stuck)]
    return [life for _, life in quotes.groupby(quotes.index.to_series().diff().gt(LONGEST_PAUSE).cumsum())]


def _owner(first: date, last: date, rivals: list[tuple[Claim, Member]]) -> Member | None:
    """The last member to hold the symbol in that time, unless the prices begin only as it leaves."""
    if not (held := [(claim, member) for claim, member in rivals if claim.start <= last]):
        return None
    _, member = max(held, key=lambda pair: (pair[0].end, pair[0].start))
    spell = member.spells[-1]
    newcomer = first - spell.start > NEAR and spell.end - first < BRIEF and last - spell.end > NEAR
    return None if newcomer or first >= spell.end else member


def _joined(main: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """`main`, plus the days of `other` that it lacks, if their prices meet. Each has its own adjustment."""
    edge = main.index[-1] if other.index[-1] > main.index[-1] else main.index[0]
    nearest = other.index[abs(other.index - edge).argmin()]
    ours, theirs = main.loc[edge], other.loc[nearest]
    if abs(nearest - edge) > YEAR or abs(theirs["raw_close"] / ours["raw_close"] - 1) > LARGEST_STEP:
        return main
    scale = (ours["adj_close"] / ours["raw_close"]) / (theirs["adj_close"] / theirs["raw_close"])
    return main.combine_first(other.assign(adj_close=other["adj_close"] * scale))[list(main)]
