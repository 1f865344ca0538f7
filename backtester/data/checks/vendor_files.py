"""Which importer a folder needs, when it holds a vendor's files in place of a dataset."""

import shlex
from contextlib import suppress
from pathlib import Path

from backtester.errors import InputError
from backtester.tables.files import DATA_SUFFIXES
from backtester.tables.headers import headers_in
from backtester.tables.packed import opened

_FILES_TO_TRY = 50
_SIGNS = {  # by kind of import, the headers that tell it; the least telling come last
    "wrds": ({"permno"}, {"gvkey"}),
    "simfin": ({"simfinid"},),
    "sharadar": ({"closeunadj", "lastupdated"}, {"dimension", "datekey"}, {"permaticker"}),
    "folder": ({"date", "close"}, {"date", "adjclose"}),
}


def import_advice(folder: Path) -> str:
    """A sentence to append to a fault, or "" if no file's first line is a vendor's or a quotes file's."""
    headers = []
    with suppress(OSError):
        for path in sorted(p for p in folder.rglob("*") if p.suffix.lower() in DATA_SUFFIXES)[:_FILES_TO_TRY]:
            with suppress(OSError, InputError), opened(path) as (_, stream):
                headers.append(headers_in(stream.readline(10**5).decode(errors="ignore")))
    for kind, signs in _SIGNS.items():
        if any(sign <= header for sign in signs for header in headers):
            return (
                f" To make a dataset of these files, run: backtester import {kind} {shlex.quote(str(folder))} --out DIR"
            )
    return ""
