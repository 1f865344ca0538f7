"""Daily prices from Tiingo, which keeps many companies that Yahoo has dropped."""

import json
import re
import sys
import time

import pandas as pd

from backtester.errors import InputError
from backtester.sources.prices.quotes import FIRST_DAY, quotes_table, without_blanks
from backtester.sources.store import Store, now
from backtester.sources.web import Absent, Blocked, Client, Refused

TOKEN_VARIABLE = "TIINGO_API_KEY"
FREE_PER_HOUR = 50
LOG_FILE = "tiingo_requests.json"
HOUR = 3600
BATCH_SECONDS = 300
QUOTA_SPENT = "Tiingo's quota is spent for now. Run this again in an hour"
LONGER_QUOTA_SPENT = "Tiingo's quota is spent for the day or the month. Run this again when it renews"


class QuotaSpent(Blocked):
    """A refusal that an hour may cure."""


class Tiingo:
    """With `wait`, it sits out the hourly quota instead of stopping there."""

    def __init__(self, token: str, per_hour: int, wait: bool = False) -> None:
        if not (token.isascii() and token.isprintable()) or " " in token:
            raise InputError(f"The Tiingo token holds characters that no token has. Check {TOKEN_VARIABLE}.")
        self._headers = {"Authorization": f"Token {token}"}
        self._per_hour = per_hour
        self._wait = wait and per_hour > 0

    def quotes(self, store: Store, symbol: str) -> pd.DataFrame:
        try:
            return self._ask(store, symbol)
        except QuotaSpent:
            if not self._wait:
                raise
        _sit_out(HOUR)  # Tiingo also counts what the token asked for elsewhere
        try:
            return self._ask(store, symbol)
        except QuotaSpent:
            raise Blocked(LONGER_QUOTA_SPENT) from None

    def _ask(self, store: Store, symbol: str) -> pd.DataFrame:
        client = Client(self._headers, blocks=(401, 403, 429), before_request=lambda: self._count(store))
        try:
            return client.get("tiingo", f"/tiingo/daily/{symbol}/prices", _parse, startDate=FIRST_DAY)
        except Refused as refusal:
            if refusal.status == 429:
                raise QuotaSpent(QUOTA_SPENT) from None
            raise Blocked(f"Tiingo rejected the token ({refusal}). Check {TOKEN_VARIABLE}") from None

    def _count(self, store: Store) -> None:
        """The log is on disk, so that runs in quick succession share the hour's allowance."""
        recent = sorted(asked for asked in json.loads(store.read(LOG_FILE) or "[]") if asked > now().timestamp() - HOUR)
        if len(recent) >= self._per_hour:
            if not self._wait:
                raise QuotaSpent(QUOTA_SPENT)
            # Until the whole batch has expired, if it was quick: one wait and one message, not fifty.
            freed = max(asked for asked in recent if asked <= recent[-self._per_hour] + BATCH_SECONDS)
            _sit_out(min(HOUR, freed + HOUR - now().timestamp()))
        store.write(LOG_FILE, json.dumps([*recent, now().timestamp()]).encode())


def _sit_out(seconds: float) -> None:
    print(
        f"Tiingo's hourly quota is spent: waiting {seconds / 60:.0f} min. Ctrl-C loses nothing; a new run resumes.",
        file=sys.stderr,
    )
    time.sleep(max(0, seconds))


def _parse(content: bytes) -> pd.DataFrame:
    # A refusal may come as HTTP 200, in plain text or as {"detail": ...}. Prices are always a list.
    if content.strip() and not content.lstrip().startswith(b"["):
        if b"not found" in content.lower():
            raise Absent
        raise Blocked(LONGER_QUOTA_SPENT) if re.search(rb"(?i)month|daily", content) else QuotaSpent(QUOTA_SPENT)
    bars = pd.DataFrame(json.loads(content))
    if bars.empty:
        raise Absent
    days = pd.to_datetime(bars["date"].str[:10])
    quotes = quotes_table(
        days, bars["adjClose"], bars["close"], bars["splitFactor"], bars.get("volume"), bars.get("divCash")
    )
    return without_blanks(quotes)
