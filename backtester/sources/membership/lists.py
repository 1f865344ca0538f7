"""Downloading the two membership lists, and reading the members out of the stored copies."""

import json
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial

from backtester.sources.membership.members import Member, Succession, known_successions, members_of
from backtester.sources.membership.spells import match, parse_listings, parse_spells
from backtester.sources.store import Download, Store
from backtester.sources.web import Client, Failed

DATES_PATH = "/fja05680/sp500/master/sp500_ticker_start_end.csv"
LISTINGS_PATH = "/lawcal/sp500-components-history/main/data/components_history.csv"
DATES_FILE, LISTINGS_FILE, SUCCESSIONS_FILE = "spells.csv", "listings.csv", "successions.json"
FEWEST_KEPT = 0.95  # of the stored rows: a reply with fewer was cut short


def downloads(client: Client, store: Store) -> Iterator[Download]:
    yield Download("dates", DATES_FILE, partial(_fetch, client, store, DATES_PATH, DATES_FILE, parse_spells))
    yield Download("companies", LISTINGS_FILE, partial(_fetch_listings, client, store))


def stored_members(store: Store, start: date) -> list[Member]:
    """Those in the index at any time since `start`. Empty until both lists have been fetched."""
    dates, listings = store.read(DATES_FILE), store.read(LISTINGS_FILE)
    if not (dates and listings):
        return []
    spells = [spell for spell in match(parse_spells(dates), parse_listings(listings)) if spell.end > start]
    return members_of(spells, [*_seen_successions(store), *known_successions()])


def _fetch(client: Client, store: Store, path: str, file: str, parse: Callable[[bytes], list]) -> bytes:
    content, rows = client.get("github", path, lambda content: (content, parse(content)))
    if (stored := store.read(file)) and len(rows) < FEWEST_KEPT * len(parse(stored)):
        raise Failed("the reply lacks rows that we hold")
    return content


def _fetch_listings(client: Client, store: Store) -> bytes:
    """The list overwrites the CIK of a company that reorganises, so note the old one as it goes."""
    content = _fetch(client, store, LISTINGS_PATH, LISTINGS_FILE, parse_listings)
    if stored := store.read(LISTINGS_FILE):
        old = {(row.symbol, row.seen): row.cik for row in parse_listings(stored)}
        pairs = {(row.cik, old.get((row.symbol, row.seen), row.cik)) for row in parse_listings(content)}
        steps = [
            *_seen_successions(store),
            *(Succession(*pair) for pair in sorted(pairs) if pair[0] != pair[1]),
        ]
        store.write(SUCCESSIONS_FILE, json.dumps(steps).encode())
    return content


def _seen_successions(store: Store) -> list[Succession]:
    return [Succession(*step) for step in json.loads(store.read(SUCCESSIONS_FILE) or "[]")]
