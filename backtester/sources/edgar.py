"""Downloads from the SEC: each company's facts, and who holds which symbol today."""

import gzip
import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from backtester.errors import InputError
from backtester.sources.company_facts import FactsFile
from backtester.sources.filings import filings_of, needed_part
from backtester.sources.members import Member
from backtester.sources.store import Download, Store
from backtester.sources.web import Absent, Blocked, Client, Failed

CONTACT_VARIABLE = "BACKTESTER_CONTACT"
SYMBOLS_FILE = "company_tickers.json"
COMMON_STOCK = re.compile(r"[A-Z]{1,5}(-[ABC])?")


def sec_client(contact: str | None) -> Client:
    contact = " ".join((contact or "").split())
    if not (contact.isascii() and contact.isprintable() and re.search(r"\S+@\S+\.\S+", contact)):
        raise InputError(
            "The SEC requires an email address, in plain ASCII, with every request. "
            f"Give it with --contact you@example.com, or set {CONTACT_VARIABLE}."
        )
    return Client({"User-Agent": f"backtester {contact}"}, blocks=(403, 429))


def downloads(client: Client, store: Store, members: list[Member]) -> Iterator[Download]:
    yield Download("the list of symbols", SYMBOLS_FILE, partial(_symbols, client))
    for member in members:
        for cik in member.ciks:
            label = member.ticker if cik == member.ciks[-1] else f"{member.ticker} (CIK {cik})"
            yield Download(label, _file(cik), partial(_facts, client, store, cik), member.final_from)


def facts_files(store: Store, member: Member) -> list[FactsFile]:
    files = [FactsFile(store.path(_file(cik)), since) for cik, since in member.registrants]
    return [file for file in files if file.path.exists()]


class SymbolOwners:
    """Today's holder of each symbol, which is whose prices a vendor returns for it."""

    def __init__(self, store: Store, members: list[Member]) -> None:
        self._holders = _parse_symbols(content) if (content := store.read(SYMBOLS_FILE)) else {}
        taken = {_spelt(member) for member in members if not member.lost_symbol}
        main = {
            holder["cik_str"]: symbol  # in reverse, so that a company's main listing wins
            for symbol, holder in reversed(self._holders.items())
            if COMMON_STOCK.fullmatch(symbol)
        }
        self._symbols = {cik: symbol for cik, symbol in main.items() if symbol not in taken}

    def confirmed_symbol(self, member: Member) -> str | None:
        """The symbol under which the company is known to trade today, as vendors spell it."""
        symbol = _spelt(member)
        if member.is_current or self._holders.get(symbol, {}).get("cik_str") in member.ciks:
            return symbol
        return next((self._symbols[cik] for cik in reversed(member.ciks) if cik in self._symbols), None)

    def unclaimed_symbol(self, member: Member) -> str | None:
        """The company's last symbol, if no other company is known to have taken it."""
        symbol = _spelt(member)
        return symbol if self._holders and symbol not in self._holders and not member.lost_symbol else None


def _spelt(member: Member) -> str:
    return member.symbol.replace(".", "-")


def _file(cik: int) -> str:
    return f"edgar/CIK{cik:010d}.json.gz"


def ask_sec(client: Client, service: str, path: str, parse: Callable[[bytes], Any]) -> Any:
    try:
        return client.get(service, path, parse)
    except Blocked as block:
        raise Blocked(
            f"the SEC refused us ({block}). Check the contact address and wait ten minutes: "
            "asking sooner prolongs a block"
        ) from None


def _symbols(client: Client) -> bytes:
    holders = ask_sec(client, "sec", f"/files/{SYMBOLS_FILE}", _parse_symbols)
    return json.dumps(holders).encode()


def _parse_symbols(content: bytes) -> dict[str, dict[str, Any]]:
    rows = json.loads(content).values()
    if holders := {row["ticker"]: {"ticker": row["ticker"], "cik_str": int(row["cik_str"])} for row in rows}:
        return holders
    raise ValueError("the list is empty")


def _facts(client: Client, store: Store, cik: int) -> bytes:
    def parse(content: bytes) -> tuple[Any, int]:
        document = needed_part(json.loads(content))
        return document, len(filings_of(document))

    document, filings = ask_sec(client, "edgar", f"/api/xbrl/companyfacts/CIK{cik:010d}.json", parse)
    if not filings:
        raise Absent
    if (stored := store.read(_file(cik))) and filings < 0.9 * parse(gzip.decompress(stored))[1]:
        raise Failed("the reply lacks filings that we hold")
    return gzip.compress(json.dumps(document).encode())
