"""Daily closes and titles of Polymarket's most traded markets."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import pandas as pd

from backtester.errors import InputError
from backtester.output import save_files
from backtester.sources.store import Download, Outcome, Store, now
from backtester.sources.web import Absent, Blocked, Busy, Client, Failed

T = TypeVar("T")

STATUSES = {"all": ("false", "true"), "open": ("false",), "closed": ("true",)}  # values of `closed`
PAGE_SIZE = 100
KIND = "fetch polymarket"
MIDNIGHT_SAMPLE = pd.Timedelta(minutes=30)  # a price taken just after midnight closes the day before
SETTLING = pd.Timedelta(days=2)


class Market(NamedTuple):
    id: str
    title: str
    token: str  # of the first outcome
    volume: float
    final_from: pd.Timestamp | None


@dataclass(frozen=True, repr=False)
class FetchedMarkets:
    folder: Path
    outcome: Outcome
    closes: pd.DataFrame  # date, market, close
    titles: pd.DataFrame  # market, title

    @property
    def complete(self) -> bool:
        return not self.outcome.unfinished

    def __repr__(self) -> str:
        days = self.closes["date"]
        lines = [
            str(self.outcome),
            f"Wrote {len(self.titles)} markets, {days.min():%Y-%m-%d} to {days.max():%Y-%m-%d}. Next:",
            f"  backtester comovement {self.folder / 'closes.csv'} --titles {self.folder / 'titles.csv'}",
        ]
        return "\n".join(lines if self.complete else [*lines, "Run this again to fetch the rest."])


def fetch_polymarket(
    out: str | Path = "data/polymarket",
    *,
    count: int = 200,
    tag: str | int | None = None,
    status: str = "all",
) -> FetchedMarkets:
    """Write `closes.csv` and `titles.csv` for the `count` markets with the most volume.

    `tag` is a topic's name or number, and `status` is "all", "open" or "closed". A close is the price of
    the market's first outcome at the end of a UTC day.
    """
    if count < 1:
        raise InputError(f"count must be at least 1; got {count}.")
    if status not in STATUSES:
        raise InputError(f"status must be one of {', '.join(STATUSES)}; got '{status}'.")
    out, client = Path(out).expanduser(), Client()
    store = Store(out, KIND, fresh_from=_today() + MIDNIGHT_SAMPLE)
    try:
        filters = {"tag_id": _tag_id(client, str(tag))} if tag else {}
        found = [market for closed in STATUSES[status] for market in _listing(client, count, closed=closed, **filters)]
    except (Absent, Blocked, Failed) as error:
        raise InputError(f"Polymarket did not list its markets: {error}. Try again later.") from None
    markets = sorted({market.id: market for market in found}.values(), key=lambda market: -market.volume)[:count]
    if not markets:
        raise InputError("Polymarket lists no such markets. Try another --tag or --status.")

    outcome = store.update(
        "Polymarket",
        (Download(m.id, _file(m), partial(_fetch, client, store, m), m.final_from) for m in markets),
    )
    histories = {m.id: table for m in markets if (table := store.table(_file(m))) is not None}
    if not histories:
        raise InputError(f"Got no prices, so nothing was written.\n{outcome}\nTry again later.")
    closes = pd.concat(histories, names=["market"]).reset_index()[["date", "market", "close"]]
    titles = pd.DataFrame([(m.id, m.title) for m in markets if m.id in histories], columns=["market", "title"])
    save_files(out, {"closes.csv": closes, "titles.csv": titles}, KIND)
    return FetchedMarkets(out, outcome, closes, titles)


def _daily_closes(points: list[tuple[int, float]]) -> pd.DataFrame:
    """From (Unix time, price) to the last price of each finished day."""
    table = pd.DataFrame(points, columns=["time", "close"], dtype=float).dropna().sort_values("time", kind="stable")
    days = (pd.to_datetime(table["time"], unit="s") - MIDNIGHT_SAMPLE).dt.normalize().rename("date")
    closes = table.groupby(days)[["close"]].last()
    return closes[closes.index < _today().tz_localize(None)]


def _today() -> pd.Timestamp:
    """The first day whose close is not in yet."""
    return (now() - MIDNIGHT_SAMPLE).normalize()


def _tag_id(client: Client, tag: str) -> str:
    if tag.isdecimal():
        return tag
    slug = quote("-".join(tag.lower().split()), safe="")
    try:
        return client.get("gamma", f"/tags/slug/{slug}", lambda content: str(json.loads(content)["id"]))
    except Absent:
        raise InputError(f"Polymarket has no tag '{tag}'. Give one such as politics, or its number.") from None


def _listing(client: Client, count: int, **filters: str) -> list[Market]:
    def parse(content: bytes) -> tuple[list[Market], str | None]:
        page = json.loads(content)
        return [market for row in page["markets"] if (market := _market(row))], page.get("next_cursor")

    query = {"limit": min(count, PAGE_SIZE), "order": "volumeNum", "ascending": "false", **filters}
    get = partial(client.get, "gamma", "/markets/keyset", parse, **query)
    return list(islice(_pages(get, "after_cursor"), count))


def _market(row: dict[str, Any]) -> Market | None:
    def array(key: str) -> list[str]:
        value = row.get(key) or []
        return json.loads(value) if isinstance(value, str) else value

    tokens = array("positionIds" if row.get("version") == "v2" else "clobTokenIds")
    if not tokens:
        return None
    outcome = next(iter(array("outcomes")), "Yes")
    title = row.get("question") or str(row["id"])
    closed = pd.to_datetime(row.get("closedTime") or row.get("endDate"), utc=True) if row.get("closed") else None
    return Market(
        str(row["id"]),
        title if outcome == "Yes" else f"{title} ({outcome})",
        tokens[0],
        float(row.get("volumeNum") or row.get("volume") or 0),
        closed and closed + SETTLING,
    )


def _file(market: Market) -> str:
    return f"markets/{re.sub(r'[^0-9A-Za-z]', '_', market.id)}.parquet"


def _fetch(client: Client, store: Store, market: Market) -> bytes:
    """The order book's own route is being retired, so its successor stands in when it has nothing."""
    failure: Exception = Absent()
    for route in (_book_history, _data_history):
        try:
            if len(closes := _daily_closes(route(client, market.token))):
                return store.merged(_file(market), closes)
        except Absent:
            continue
        except Busy:
            raise
        except Failed as error:
            failure = error
    raise failure


def _book_history(client: Client, token: str) -> list[tuple[int, float]]:
    def parse(content: bytes) -> list[tuple[int, float]]:
        return [(int(point["t"]), float(point["p"])) for point in json.loads(content)["history"]]

    return client.get("clob", "/prices-history", parse, market=token, interval="max", fidelity=1440)


def _data_history(client: Client, token: str) -> list[tuple[int, float]]:
    def parse(content: bytes) -> tuple[list[tuple[int, float]], str | None]:
        page = json.loads(content)
        return [(int(p["timestamp"]), float(p["price"])) for p in page["data"]], page["pagination"].get("next_cursor")

    get = partial(client.get, "polymarket_data", "/v2/prices-history", parse, token_id=token, interval="max")
    return list(_pages(get, "cursor"))


def _pages(get: Callable[..., tuple[list[T], str | None]], cursor_name: str) -> Iterator[T]:
    """The items of page after page, until the cursor ends or comes round again."""
    cursor: str | None = None
    seen = set()
    while cursor not in seen:
        seen.add(cursor)
        items, cursor = get(**{cursor_name: cursor})
        yield from items
        cursor = cursor or None
