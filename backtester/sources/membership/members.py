"""From spells under symbols to members: one ticker for each company or share class, for all time."""

import csv
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, timedelta
from importlib.resources import files
from typing import NamedTuple

import pandas as pd

from backtester.sources.membership.spells import NEAR, OPEN, Spell

FOLLOWED_FOR = timedelta(days=180)  # after leaving the index: a holding is sold at the next decision
RENAMING_GAP = timedelta(days=7)
SHARE_CLASS = re.compile(r"\b(class|series|special)\b", re.IGNORECASE)


class Succession(NamedTuple):
    """`cik` took over from `predecessor` on `since` or, without one, with its first filing."""

    cik: int
    predecessor: int
    since: date | None = None


@dataclass(frozen=True)
class Member:
    ticker: str
    name: str
    sector: str
    registrants: tuple[tuple[int, date | None], ...]  # each CIK and its first day, oldest first
    spells: tuple[Spell, ...]  # oldest first
    lost_symbol: bool = False  # to a later member

    @property
    def symbol(self) -> str:
        return self.spells[-1].symbol

    @property
    def ciks(self) -> list[int]:
        return [cik for cik, _ in self.registrants]

    @property
    def is_current(self) -> bool:
        return self.spells[-1].end == OPEN

    @property
    def final_from(self) -> pd.Timestamp | None:
        """From when nothing more about the company can matter to a backtest."""
        return None if self.is_current else pd.Timestamp(self.spells[-1].end + FOLLOWED_FOR, tz="UTC")


def known_successions() -> list[Succession]:
    text = files("backtester.sources").joinpath("predecessors.csv").read_text(encoding="utf-8")
    return [
        Succession(
            int(row["cik"]),
            int(row["predecessor"]),
            date.fromisoformat(row["since"]) if row["since"] else None,
        )
        for row in csv.DictReader(text.splitlines())
    ]


def members_of(spells: list[Spell], successions: list[Succession]) -> list[Member]:
    by_cik = {step.cik: step for step in successions}
    successors = {step.predecessor: step.cik for step in successions}
    companies: dict[int | str, list[Spell]] = defaultdict(list)
    for spell in sorted(spells, key=lambda spell: (OPEN - spell.end, spell.start, spell.symbol)):
        companies[_chain(spell.listing.cik, successors)[-1] if spell.listing else spell.symbol].append(spell)

    members = []
    for company, own in companies.items():
        ciks = [] if isinstance(company, str) else _chain(company, {k: s.predecessor for k, s in by_cik.items()})
        registrants = tuple((cik, by_cik[cik].since if cik in by_cik else None) for cik in reversed(ciks))
        main, *others = (_member(line, registrants) for line in _lines(own))
        members.append(main)
        # Members at the same time under one CIK are share classes, or else one bought the other's CIK.
        for other in others:
            is_class = other.name == main.name or SHARE_CLASS.search(other.name)
            members.append(other if is_class else replace(other, registrants=()))
    return _with_unique_tickers(members)


def membership_table(members: list[Member]) -> pd.DataFrame:
    rows: list[tuple[str, date, date]] = []
    for member in members:
        for spell in member.spells:
            if rows and rows[-1][0] == member.ticker and spell.start - rows[-1][2] <= RENAMING_GAP:
                ticker, start, end = rows.pop()
                rows.append((ticker, start, max(end, spell.end)))
            else:
                rows.append((member.ticker, spell.start, spell.end))
    spells = [(ticker, start, None if end == OPEN else end) for ticker, start, end in rows]
    return pd.DataFrame(spells, columns=["ticker", "start", "end"])


def companies_table(members: list[Member]) -> pd.DataFrame:
    rows = [(m.ticker, m.name, m.sector, m.ciks[-1] if m.ciks else None) for m in members]
    return pd.DataFrame(rows, columns=["ticker", "name", "sector", "cik"]).astype({"cik": "Int64"})


def _chain(cik: int, links: dict[int, int]) -> list[int]:
    chain = [cik]
    while chain[-1] in links and links[chain[-1]] not in chain:
        chain.append(links[chain[-1]])
    return chain


def _lines(spells: list[Spell]) -> list[list[Spell]]:
    """Split one company's spells, latest first, into lines that each trade under one symbol at a time."""
    lines: list[list[Spell]] = []
    for spell in spells:
        free = [line for line in lines if not any(_side_by_side(spell, other) for other in line)]
        if free:
            min(free, key=lambda line: line[-1].symbol != spell.symbol).append(spell)
        else:
            lines.append([spell])
    return lines


def _side_by_side(one: Spell, other: Spell) -> bool:
    """Both lists must agree, for the first may give a renamed company's days under each of its symbols."""
    if not (one.listing and other.listing and one.overlaps(other)):
        return False
    return max(one.listing.seen, other.listing.seen) + NEAR < min(one.listing.removed, other.listing.removed)


def _member(line: list[Spell], registrants: tuple[tuple[int, date | None], ...]) -> Member:
    symbol, listing = line[0].symbol, line[0].listing
    name, sector = (listing.name, listing.sector) if listing else ("", "")
    return Member(symbol, name, sector, registrants, tuple(reversed(line)))


def _with_unique_tickers(members: list[Member]) -> list[Member]:
    """The last holder keeps a symbol. An earlier one gets the year in which it left: DELL~2013."""
    named: dict[str, Member] = {}
    for member in sorted(members, key=lambda member: member.spells[-1].end, reverse=True):
        end = member.spells[-1].end
        choices = (member.symbol, f"{member.symbol}~{end.year}", f"{member.symbol}~{end}")
        ticker = next((choice for choice in choices if choice not in named), choices[-1])
        named[ticker] = replace(member, ticker=ticker, lost_symbol=ticker != member.symbol)
    return [named[ticker] for ticker in sorted(named)]
