"""Asking a service politely: its address, its pace, time-outs, bounded retries, and when to stop."""

import os
import time
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar
from zipfile import BadZipFile

import requests
import tenacity

T = TypeVar("T")

ADDRESSES = {
    "github": "https://raw.githubusercontent.com",
    "sec": "https://www.sec.gov",
    "edgar": "https://data.sec.gov",
    "tiingo": "https://api.tiingo.com",
    "french": "https://mba.tuck.dartmouth.edu",
    "wiki": "https://www.kaggle.com",
    "gamma": "https://gamma-api.polymarket.com",
    "clob": "https://clob.polymarket.com",
    "polymarket_data": "https://data-api.polymarket.com",
}
TIMEOUT_SECONDS = 30
ATTEMPTS = 3
BACKOFF_SECONDS = 2.0
LONGEST_WAIT_SECONDS = 60
PAUSE_SECONDS = 0.125  # eight requests a second; the SEC allows ten
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, BadZipFile)  # from parsing a broken reply


class Failed(Exception):
    """No usable answer this time. That says nothing about whether the data exists."""


class Busy(Failed):
    """Too many requests. If waiting does not cure it, the service is left alone for this run."""

    def __init__(self, retry_after: str = "") -> None:
        super().__init__("too many requests (HTTP 429)")
        self.seconds = min(int(retry_after), LONGEST_WAIT_SECONDS) if retry_after.isdecimal() else 0


class Blocked(Exception):
    """The service refuses us. Asking again now would only prolong that."""


class Absent(Exception):
    """The service answered that it has no such thing."""


def override(service: str) -> str | None:
    """The address given in the environment for a service, such as a mirror's."""
    return os.environ.get(f"BACKTESTER_{service.upper()}_URL", "").rstrip("/") or None


def with_retries(attempt: Callable[[], T]) -> T:
    backoff = tenacity.wait_exponential(multiplier=BACKOFF_SECONDS)

    def wait(state: Any) -> float:
        return max(backoff(state), getattr(state.outcome.exception(), "seconds", 0))

    retry = tenacity.retry_if_exception_type(Failed)
    return tenacity.Retrying(retry=retry, stop=tenacity.stop_after_attempt(ATTEMPTS), wait=wait, reraise=True)(attempt)


class Client:
    """Its errors never quote a request or a reply, since either may hold a token."""

    def __init__(
        self,
        headers: Mapping[str, str] | None = None,
        blocks: Collection[int] = (401, 403),
        before_request: Callable[[], None] | None = None,
    ) -> None:
        self._session = requests.Session()
        self._session.headers.update(headers or {})
        self._blocks = blocks
        self._before_request = before_request or self._keep_pace
        self._next_request = 0.0

    def get(self, service: str, path: str, parse: Callable[[bytes], T], **params: Any) -> T:
        """The parsed reply. One that `parse` cannot read is a failure like any other, and is retried."""
        url = (override(service) or ADDRESSES[service]) + path
        return with_retries(lambda: self._get_once(url, parse, params))

    def _keep_pace(self) -> None:
        time.sleep(max(0, self._next_request - time.monotonic()))
        self._next_request = time.monotonic() + PAUSE_SECONDS

    def _get_once(self, url: str, parse: Callable[[bytes], T], params: dict[str, Any]) -> T:
        self._before_request()
        try:
            reply = self._session.get(url, params=params, timeout=TIMEOUT_SECONDS)
        except requests.RequestException as error:
            raise Failed(f"no whole reply ({type(error).__name__})") from None
        status = f"HTTP {reply.status_code}"
        if reply.status_code in self._blocks:
            raise Blocked(status)
        if reply.status_code in (404, 410):
            raise Absent(status)
        if reply.status_code == 429:
            raise Busy(reply.headers.get("Retry-After", ""))
        if not reply.ok:
            raise Failed(status)
        try:
            return parse(reply.content)
        except UNREADABLE:
            raise Failed("an empty or unreadable reply") from None
