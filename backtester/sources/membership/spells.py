"""Spells in the index, each matched to a company.

One public list has good dates, but only symbols, and it lags. The other has CIKs, names and sectors and is
current, but its older dates are approximate. So the first gives the spells and the second says whose they
are, and carries them on past the first's last change.
"""

import csv
import io
import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from difflib import SequenceMatcher

OPEN = date.max  # the end of a spell that has not ended
NEAR = timedelta(days=30)  # how far the lists differ on one event
LATER = timedelta(days=90)
YEAR = timedelta(days=365)
MISTYPED_CIKS = {("CLF", 76406): 764065}  # in the second list, against the SEC's own


@dataclass(frozen=True)
class Listing:
    """A company under one symbol. `added` is when it joined the index, `seen` when the symbol appeared."""

    symbol: str
    cik: int
    name: str
    sector: str
    added: date
    removed: date
    seen: date


@dataclass(frozen=True)
class Spell:
    symbol: str
    start: date
    end: date  # exclusive
    listing: Listing | None = None

    def overlaps(self, other: "Spell") -> bool:
        return min(self.end, other.end) - max(self.start, other.start) > NEAR


def parse_spells(content: bytes) -> list[Spell]:
    return [
        Spell(_symbol(row["ticker"]), date.fromisoformat(row["start_date"]), _end(row["end_date"]))
        for row in _rows(content)
    ]


def parse_listings(content: bytes) -> list[Listing]:
    return [
        Listing(
            _symbol(row["symbol"]),
            MISTYPED_CIKS.get((row["symbol"], int(row["cik"])), int(row["cik"])),
            row["name"],
            row["sector"],
            date.fromisoformat(row["date_added"].rstrip("*") or row["created_at"]),
            _end(row["date_removed"]),
            date.fromisoformat(row["created_at"]),
        )
        for row in _rows(content)
        if row["cik"]
    ]


def match(spells: list[Spell], listings: list[Listing]) -> list[Spell]:
    horizon = max(day for spell in spells for day in (spell.start, spell.end) if day != OPEN)
    spells = [part for spell in spells for part in _by_symbol(spell, listings, horizon)]
    return _carried_on(_by_leaving_day(spells, listings), listings, horizon)


def _by_symbol(spell: Spell, listings: list[Listing], horizon: date) -> list[Spell]:
    """Older symbols are backfilled, so a spell belongs to whoever held its symbol last."""
    until = min(spell.end, horizon + NEAR)
    holders = [row for row in listings if row.symbol == spell.symbol and row.removed > spell.start]
    holder = max((row for row in holders if row.seen < until), key=lambda row: row.seen, default=None)
    if holder is None or holder.added - max(holder.seen, spell.start) < LATER:
        return [replace(spell, listing=holder)]

    # The holder joined long after its symbol appeared: either the symbol changed hands, or `added` is
    # wrong. Believe the first only if another row bears it out.
    day = holder.added
    if day >= spell.end:
        return [spell]
    others = [row for row in listings if row is not holder]
    renamed = next((row for row in others if row.seen == day and abs(row.added - spell.start) < NEAR), None)
    if renamed or any((row.cik, row.added) == (holder.cik, day) for row in others):
        return [replace(spell, end=day, listing=renamed), replace(spell, start=day, listing=holder)]
    return [replace(spell, listing=holder)]


def _by_leaving_day(spells: list[Spell], listings: list[Listing]) -> list[Spell]:
    """A company that the lists spell differently (LEHMQ, LEH) joined and left both at about the same time."""
    first_seen = min(row.seen for row in listings)
    unclaimed = set(listings) - {spell.listing for spell in spells}
    pairs = [
        (abs(row.removed - spell.end), -SequenceMatcher(None, spell.symbol, row.symbol).ratio(), index, row)
        for index, spell in enumerate(spells)
        if spell.listing is None and spell.end != OPEN
        for row in listings
        if abs(row.removed - spell.end) <= NEAR and abs(row.seen - max(spell.start, first_seen)) <= YEAR
    ]
    spells = list(spells)
    for *_, index, row in sorted(pairs, key=lambda pair: pair[:3]):
        spell = spells[index]
        own = (other for other in spells if other.listing and other.listing.cik == row.cik)
        if spell.listing is None and row in unclaimed and not any(map(spell.overlaps, own)):
            spells[index] = replace(spell, listing=row)
            unclaimed.remove(row)
    return spells


def _carried_on(spells: list[Spell], listings: list[Listing], horizon: date) -> list[Spell]:
    """Apply the removals, additions and renamings that came after `horizon`."""
    later = [row for row in listings if row.removed > horizon]
    claimed = {spell.listing for spell in spells if spell.end == OPEN}
    spells = [
        replace(spell, end=spell.listing.removed)
        if spell.end == OPEN and spell.listing and spell.listing.removed > horizon
        else spell
        for spell in spells
    ]
    for row in later:
        renamed = [other.removed for other in later if other.cik == row.cik and other.removed < row.removed]
        joined = row.added if row.added > horizon else row.seen
        # An old row that no open spell claims is just slow to record a removal, unless it takes over a name.
        if row not in claimed and (renamed or joined > horizon):
            spells.append(Spell(row.symbol, max(row.added, *renamed) if renamed else joined, row.removed, row))
    return [spell for spell in spells if spell.start < spell.end]


def _rows(content: bytes) -> list[dict[str, str]]:
    if rows := list(csv.DictReader(io.StringIO(content.decode("utf-8-sig")))):
        return rows
    raise ValueError("the list is empty")


def _symbol(text: str) -> str:
    """Symbols become parts of file names and addresses, so they keep only what a symbol may hold."""
    return re.sub(r"[^A-Z0-9]+", ".", text.strip().upper())


def _end(text: str) -> date:
    return date.fromisoformat(text.rstrip("*")) if text else OPEN
