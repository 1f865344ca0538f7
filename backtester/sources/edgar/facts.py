"""Downloading each company's facts, and finding the stored copies."""

import gzip
import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from backtester.sources.edgar.client import ask_sec
from backtester.sources.edgar.company_facts import FactsFile
from backtester.sources.edgar.filings import filings_of, needed_part, read_facts
from backtester.sources.membership.members import Member
from backtester.sources.store import Download, Store
from backtester.sources.web import Absent, Client, Failed

FEWEST_KEPT = 0.9  # of the stored filings: a reply with fewer is a fault of the service


def downloads(client: Client, store: Store, members: list[Member]) -> Iterator[Download]:
    for member in members:
        for cik in member.ciks:
            label = member.ticker if cik == member.ciks[-1] else f"{member.ticker} (CIK {cik})"
            yield Download(label, _file(cik), partial(_fetch, client, store, cik), member.final_from)


def facts_files(store: Store, member: Member) -> list[FactsFile]:
    files = [FactsFile(store.path(_file(cik)), since) for cik, since in member.registrants]
    return [file for file in files if file.path.exists()]


def _file(cik: int) -> str:
    return f"edgar/CIK{cik:010d}.json.gz"


def _fetch(client: Client, store: Store, cik: int) -> bytes:
    def parse(content: bytes) -> tuple[Any, int]:
        document = needed_part(json.loads(content))
        return document, len(filings_of(document))

    document, filings = ask_sec(client, "edgar", f"/api/xbrl/companyfacts/CIK{cik:010d}.json", parse)
    if not filings:
        raise Absent
    if (stored := store.path(_file(cik))).exists() and filings < FEWEST_KEPT * len(read_facts(stored, filings_of)):
        raise Failed("the reply lacks filings that we hold")
    return gzip.compress(json.dumps(document).encode())
