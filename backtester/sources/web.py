"""Asking a service politely: its address, its pace, time-outs, bounded retries, and when to stop."""

import os
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from email.utils import mktime_tz, parsedate_tz
from typing import Any, TypeVar

import requests
import tenacity

from backtester.tables.packed import DAMAGED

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
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, *DAMAGED)  # from parsing a broken reply


class Failed(Exception):
    """No usable answer this time. That says nothing about whether the data exists."""


class Busy(Failed):
    """Too many requests. If waiting does not cure it, the service is left alone for this run."""

    def __init__(self, retry_after: str = "") -> None:
        super().__init__("too many requests (HTTP 429)")
        self.seconds = min(seconds_to_wait(retry_after), LONGEST_WAIT_SECONDS)


class PastTheEnd(Failed):
    """The file is no longer than the part that we asked to skip."""


class Blocked(Exception):
    """The service refuses us. Asking again now would only prolong that."""


class Refused(Blocked):
    """A block by the reply's status alone, which each service's client explains in its own words."""

    def __init__(self, status: int) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status


class Absent(Exception):
    """The service answered that it has no such thing."""


def override(service: str) -> str | None:
    """The address given in the environment for a service, such as a mirror's."""
    return os.environ.get(f"BACKTESTER_{service.upper()}_URL", "").rstrip("/") or None


def address(service: str) -> str:
    return override(service) or ADDRESSES[service]


def seconds_to_wait(retry_after: str) -> float:
    """A Retry-After header holds seconds or a date."""
    if moment := parsedate_tz(retry_after):
        return mktime_tz(moment) - time.time()
    return float(retry_after) if retry_after.isdecimal() else 0


def with_retries(attempt: Callable[[], T]) -> T:
    backoff = tenacity.wait_exponential(multiplier=BACKOFF_SECONDS)

    def wait(state: tenacity.RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        return max(backoff(state), error.seconds if isinstance(error, Busy) else 0)

    retry = tenacity.retry_if_exception_type(Failed)
    return tenacity.Retrying(retry=retry, stop=tenacity.stop_after_attempt(ATTEMPTS), wait=wait, reraise=True)(attempt)


class _Session(requests.Session):
    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        """A redirect to another host goes without our name, which may hold the user's email address."""
        super().rebuild_auth(prepared_request, response)
        if self.should_strip_auth(response.url, prepared_request.url or ""):
            prepared_request.headers["User-Agent"] = requests.utils.default_user_agent()


class Client:
    """Its errors never quote a request or a reply, since either may hold a token."""

    def __init__(
        self,
        headers: Mapping[str, str] | None = None,
        blocks: Collection[int] = (401, 403),
        before_request: Callable[[], None] | None = None,
    ) -> None:
        self._session = _Session()
        self._session.headers.update(headers or {})
        self._blocks = blocks
        self._before_request = before_request or self._keep_pace
        self._next_request = 0.0

    def get(self, service: str, path: str, parse: Callable[[bytes], T], **params: Any) -> T:
        """The parsed reply. One that `parse` cannot read is a failure like any other, and is retried."""
        url = address(service) + path
        return with_retries(lambda: self._get_once(url, parse, params))

    @contextmanager
    def stream(
        self, url: str, headers: Mapping[str, str], params: Mapping[str, Any] | None = None
    ) -> Iterator[requests.Response]:
        """One attempt's successful reply, with its body yet to be read."""
        self._before_request()
        try:
            with self._session.get(url, params=params, headers=headers, timeout=TIMEOUT_SECONDS, stream=True) as reply:
                self._require_success(reply)
                yield reply
        except requests.RequestException as error:
            raise Failed(f"no whole reply ({type(error).__name__})") from None

    def _keep_pace(self) -> None:
        time.sleep(max(0, self._next_request - time.monotonic()))
        self._next_request = time.monotonic() + PAUSE_SECONDS

    def _get_once(self, url: str, parse: Callable[[bytes], T], params: dict[str, Any]) -> T:
        with self.stream(url, {}, params) as reply:
            content = reply.content
        try:
            return parse(content)
        except UNREADABLE:
            raise Failed("an empty or unreadable reply") from None

    def _require_success(self, reply: requests.Response) -> None:
        status = f"HTTP {reply.status_code}"
        if reply.status_code in self._blocks:
            raise Refused(reply.status_code)
        if reply.status_code in (404, 410):
            raise Absent(status)
        if reply.status_code == 416:
            raise PastTheEnd(status)
        if reply.status_code == 429:
            raise Busy(reply.headers.get("Retry-After", ""))
        if not reply.ok:
            raise Failed(status)
