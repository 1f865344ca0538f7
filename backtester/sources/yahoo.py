"""Daily prices from Yahoo Finance, through yfinance."""

import re
from typing import Any

import pandas as pd
import yfinance
from curl_cffi.requests import Session
from yfinance.data import YfData
from yfinance.exceptions import YFRateLimitError, YFTickerMissingError

from backtester.sources import web
from backtester.sources.quotes import FIRST_DAY, quotes_table


class Yahoo(Session):
    """The session that yfinance would make, but watched: it reports an outage and a delisting alike."""

    def __init__(self) -> None:
        super().__init__(impersonate="chrome")
        self._chart_status = 0

    def request(self, method: Any, url: str, *args: Any, **kwargs: Any) -> Any:
        if address := web.override("yahoo"):
            url = re.sub(r"^https://[^/]+", address, url)
        reply = super().request(method, url, *args, **kwargs)
        if "/finance/chart/" in url:
            self._chart_status = reply.status_code
        return reply

    def quotes(self, symbol: str) -> pd.DataFrame:
        """The whole history through today, since only that holds every split that Yahoo has applied."""
        history = web.with_retries(lambda: self._history(symbol))
        splits = history["Stock Splits"].where(history["Stock Splits"] > 0, 1.0)
        later_splits = splits[::-1].cumprod()[::-1] / splits
        days = history.index.tz_localize(None)
        return quotes_table(days, history["Adj Close"], history["Close"] * later_splits, splits)

    def _history(self, symbol: str) -> pd.DataFrame:
        YfData.cache_get.cache_clear()  # it remembers failures too
        self._chart_status = 0
        debug = yfinance.config.debug
        hidden, debug.hide_exceptions = debug.hide_exceptions, False
        try:
            history = yfinance.Ticker(symbol, session=self).history(
                start=FIRST_DAY, auto_adjust=False, keepna=True, timeout=web.TIMEOUT_SECONDS
            )
        except YFRateLimitError:
            raise web.Busy from None
        except Exception as error:  # yfinance passes on whatever a broken reply raises
            status = self._chart_status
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
