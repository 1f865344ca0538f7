"""Daily prices from Yahoo Finance, through yfinance."""

import re
import sys
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import pandas as pd
import yfinance
from curl_cffi.requests import Session
from yfinance.exceptions import YFRateLimitError, YFTickerMissingError

from backtester.sources import web
from backtester.sources.prices.quotes import FIRST_DAY, quotes_table

SLOWER = 4  # than our pace and back-off with other services: two requests a second, and 8 s after a first 429
SLOWER_ON_LOOPBACK = 0.125
REFUSALS = 7  # of one symbol, after which we stop
PATIENCE_SECONDS = 900  # for one symbol
TOO_MANY = "Yahoo still answers: too many requests (HTTP 429). Run this again in an hour"


class Yahoo(Session):
    """The session that yfinance would make, but paced, and watched: it reports an outage and a delisting alike."""

    def __init__(self) -> None:
        super().__init__(impersonate="chrome")
        self._address = web.override("yahoo")
        local = urlsplit(self._address or "").hostname in ("127.0.0.1", "localhost", "::1")
        self._slower = SLOWER_ON_LOOPBACK if local else SLOWER
        self._chart_status = self._refusals = 0
        self._next_request = self._waited = 0.0

    def request(self, method: Any, url: str, *args: Any, **kwargs: Any) -> Any:
        if self._address:
            url = re.sub(r"^https://[^/]+", self._address, url)
        if self._out_of_patience:
            raise YFRateLimitError
        time.sleep(max(0, self._next_request - time.monotonic()))
        self._next_request = time.monotonic() + self._slower * web.PAUSE_SECONDS
        reply = super().request(method, url, *args, **kwargs)
        if "/finance/chart/" in url:
            self._chart_status = reply.status_code
            if reply.status_code == 429:
                self._back_off(reply.headers.get("Retry-After") or "")
        return reply

    def quotes(self, symbol: str) -> pd.DataFrame:
        """The whole history through today, since only that holds every split that Yahoo has applied."""
        self._refusals, self._waited = 0, 0.0
        history = web.with_retries(lambda: self._patient_history(symbol))
        splits = history["Stock Splits"].where(history["Stock Splits"] > 0, 1.0)
        later_splits = splits[::-1].cumprod()[::-1] / splits
        close = history["Close"] * later_splits
        volume = (history["Volume"] / later_splits).where(close.notna())
        days = history.index.tz_localize(None)
        return quotes_table(days, history["Adj Close"], close, splits, volume, history["Dividends"] * later_splits)

    @property
    def _out_of_patience(self) -> bool:
        return self._refusals >= REFUSALS or self._waited > PATIENCE_SECONDS

    def _back_off(self, retry_after: str) -> None:
        """Hold back every request, yfinance's own second tries too: twice as long each time, or as Yahoo asks."""
        seconds = max(self._slower * web.BACKOFF_SECONDS * 2**self._refusals, web.seconds_to_wait(retry_after))
        self._refusals += 1
        self._waited += seconds
        self._next_request = time.monotonic() + seconds
        if seconds >= 1 and not self._out_of_patience:
            print(f"Yahoo asks us to slow down: waiting {seconds:.0f} s.", file=sys.stderr)

    def _patient_history(self, symbol: str) -> pd.DataFrame:
        for _ in range(REFUSALS):
            with suppress(web.Busy):
                return self._history(symbol)
            if self._out_of_patience:
                break
        raise web.Blocked(TOO_MANY)

    def _history(self, symbol: str) -> pd.DataFrame:
        with suppress(AttributeError):  # an internal, which any release may move
            yfinance.data.YfData.cache_get.cache_clear()  # it remembers failures too
        self._chart_status = 0
        debug = yfinance.config.debug
        hidden, debug.hide_exceptions = debug.hide_exceptions, False
        try:
            history = yfinance.Ticker(symbol, session=self).history(
                start=FIRST_DAY, auto_adjust=False, keepna=True, timeout=web.TIMEOUT_SECONDS
            )
        except Exception as error:  # yfinance passes on whatever a broken reply raises
            status = self._chart_status
            if status == 429 or isinstance(error, YFRateLimitError):
                raise web.Busy from None
            if status == 403:
                raise web.Blocked("Yahoo refused us (HTTP 403). Try again later") from None
            # A dead symbol gets a 404, or a whole reply without prices.
            if status == 404 or (status in (200, 400) and isinstance(error, YFTickerMissingError)):
                raise web.Absent from None
            raise web.Failed(f"HTTP {status}" if status >= 400 else "no whole reply") from None
        finally:
            debug.hide_exceptions = hidden
        if history.empty:
            raise web.Absent
        return history
