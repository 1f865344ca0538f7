"""The symbols that each member has traded under, for the sources that know a company only by its symbol."""

import re
from collections import defaultdict
from datetime import date
from typing import NamedTuple

from backtester.sources.membership.lists import LISTINGS_FILE
from backtester.sources.membership.members import Member
from backtester.sources.membership.spells import parse_listings
from backtester.sources.store import Store


class Claim(NamedTuple):
    """A member held `symbol` from `start` until `end` (exclusive), as far as the lists know."""

    symbol: str
    start: date
    end: date


def bare(symbol: str) -> str:
    """One spelling for BRK.B, BRK_B and BRKB."""
    return re.sub(r"[^A-Z0-9]", "", symbol.upper())


def claims(store: Store, members: list[Member]) -> dict[str, list[Claim]]:
    """By ticker. The list of dates backfills new symbols, so the company's other listings count too."""
    content = store.read(LISTINGS_FILE)
    listings = defaultdict(list)
    in_use: dict[int, set[str]] = defaultdict(set)
    for row in parse_listings(content) if content else []:
        listings[row.cik].append(row)
    for member in members:
        for cik in member.ciks:
            in_use[cik] |= {spell.symbol for spell in member.spells}

    found = {}
    for member in members:
        rows = [spell.listing for spell in member.spells if spell.listing]
        rows += [row for cik in member.ciks for row in listings[cik] if row.symbol not in in_use[cik]]
        own = {Claim(bare(spell.symbol), spell.start, spell.end) for spell in member.spells}
        own |= {
            Claim(bare(row.symbol), max(row.seen, spell.start), min(row.removed, spell.end))
            for row in rows
            for spell in member.spells
        }
        found[member.ticker] = sorted(claim for claim in own if claim.start < claim.end)
    return found
