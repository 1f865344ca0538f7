"""The SEC's list of who holds which symbol today."""

import json
import re
from functools import partial

from backtester.sources.edgar.client import ask_sec
from backtester.sources.membership.members import Member
from backtester.sources.store import Download, Store
from backtester.sources.web import Client

SYMBOLS_FILE = "company_tickers.json"
COMMON_STOCK = re.compile(r"[A-Z]{1,5}(-[ABC])?")


def download(client: Client) -> Download:
    return Download("the list of symbols", SYMBOLS_FILE, partial(_fetch, client))


class SymbolOwners:
    """Today's holder of each symbol, which is whose prices a vendor returns for it."""

    def __init__(self, store: Store, members: list[Member]) -> None:
        self._holders = _parse_symbols(content) if (content := store.read(SYMBOLS_FILE)) else {}
        taken = {_spelt(member) for member in members if not member.lost_symbol}
        # In reverse, so that a company's main listing wins.
        main = {cik: symbol for symbol, cik in reversed(self._holders.items()) if COMMON_STOCK.fullmatch(symbol)}
        self._symbols = {cik: symbol for cik, symbol in main.items() if symbol not in taken}

    def confirmed_symbol(self, member: Member) -> str | None:
        """The symbol under which the company is known to trade today, as vendors spell it."""
        symbol = _spelt(member)
        if member.is_current or self._holders.get(symbol) in member.ciks:
            return symbol
        return next((self._symbols[cik] for cik in reversed(member.ciks) if cik in self._symbols), None)

    def unclaimed_symbol(self, member: Member) -> str | None:
        """The company's last symbol, if no other company is known to have taken it."""
        symbol = _spelt(member)
        return symbol if self._holders and symbol not in self._holders and not member.lost_symbol else None


def _spelt(member: Member) -> str:
    return member.symbol.replace(".", "-")


def _fetch(client: Client) -> bytes:
    """Stored in the SEC's own layout, so that one parser reads both."""
    holders = ask_sec(client, "sec", f"/files/{SYMBOLS_FILE}", _parse_symbols)
    return json.dumps({symbol: {"ticker": symbol, "cik_str": cik} for symbol, cik in holders.items()}).encode()


def _parse_symbols(content: bytes) -> dict[str, int]:
    """The CIK of each symbol."""
    if holders := {row["ticker"]: int(row["cik_str"]) for row in json.loads(content).values()}:
        return holders
    raise ValueError("the list is empty")
