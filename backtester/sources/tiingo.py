"""Daily prices from Tiingo, which keeps many companies that Yahoo has dropped."""

import json

import pandas as pd

from backtester.errors import InputError
from backtester.sources.quotes import FIRST_DAY, quotes_table
from backtester.sources.store import Store, now
from backtester.sources.web import Absent, Blocked, Client

TOKEN_VARIABLE = "TIINGO_API_KEY"
FREE_PER_HOUR = 50
LOG_FILE = "tiingo_requests.json"
QUOTA_SPENT = "Tiingo's quota is spent for now. Run this again in an hour"


class Tiingo:
    def __init__(self, token: str, per_hour: int) -> None:
        if not (token.isascii() and token.isprintable()) or " " in token.strip():
            raise InputError(f"The Tiingo token holds characters that no token has. Check {TOKEN_VARIABLE}.")
        self._headers = {"Authorization": f"Token {token.strip()}"}
        self._per_hour = per_hour

    def quotes(self, store: Store, symbol: str) -> pd.DataFrame:
        client = Client(self._headers, blocks=(401, 403, 429), before_request=lambda: self._count(store))
        try:
            return client.get("tiingo", f"/tiingo/daily/{symbol}/prices", _parse, startDate=FIRST_DAY)
        except Blocked as block:
            if str(block) in ("HTTP 401", "HTTP 403"):
                raise Blocked(f"Tiingo rejected the token ({block}). Check {TOKEN_VARIABLE}") from None
            raise Blocked(QUOTA_SPENT) from None

    def _count(self, store: Store) -> None:
        """The log is on disk, so that runs in quick succession share the hour's allowance."""
        moment = now().timestamp()
        recent = [asked for asked in json.loads(store.read(LOG_FILE) or "[]") if asked > moment - 3600]
        if len(recent) >= self._per_hour:
            raise Blocked
        store.write(LOG_FILE, json.dumps([*recent, moment]).encode())


def _parse(content: bytes) -> pd.DataFrame:
    # A refusal may come as HTTP 200, in plain text or as {"detail": ...}. Prices are always a list.
    if content.strip() and not content.lstrip().startswith(b"["):
        raise Absent if b"not found" in content.lower() else Blocked
    bars = pd.DataFrame(json.loads(content))
    if bars.empty:
        raise Absent
    return quotes_table(pd.to_datetime(bars["date"].str[:10]), bars["adjClose"], bars["close"], bars["splitFactor"])
