"""From a source for each table to the fields of a dataset, and the faults met on the way."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from backtester.data.checks.faults import find_faults
from backtester.data.french import with_rate_moved
from backtester.data.prices import read_prices
from backtester.data.records import read_records, read_with_unused
from backtester.data.schema import DAILY, MEMBERSHIP, OPTIONAL_TABLES
from backtester.errors import InputError
from backtester.tables.reader import Source, label_of


def read_tables(sources: Mapping[str, Source | None]) -> tuple[dict[str, Any], list[str]]:
    """A dataset's fields and its faults. A table that cannot be read is absent, so the rest is still seen."""
    tables: dict[str, Any] = {"unused": {}}
    faults = []
    try:
        tables |= read_prices(sources["prices"], sources.get("raw_close"), sources.get("volume"))._asdict()
    except InputError as error:
        faults.append(str(error))
    for layout in OPTIONAL_TABLES:
        if (source := sources.get(layout.name)) is None:
            tables[layout.name] = None if layout in (MEMBERSHIP, DAILY) else read_records(layout, None)
            continue
        label = label_of(source, layout)
        try:
            tables[layout.name], unused = read_with_unused(layout, source)
            tables["unused"] |= {label: unused} if unused else {}
            found = [f"{label}: {fault}" for fault in find_faults(layout.name, tables)]
        except InputError as error:
            tables[layout.name] = None if layout is MEMBERSHIP else read_records(layout, None)
            found = [str(error)]
        # A folder of format 1 may hold any daily.csv, and must still open: only `past.daily` raises.
        if found and layout is DAILY and not isinstance(source, pd.DataFrame):
            tables |= {"daily": None, "daily_fault": found[0]}
        else:
            faults += found
    tables["market"], tables["factors"] = with_rate_moved(tables["market"], tables["factors"])
    for name in ("sectors", "daily"):
        if tables[name] is not None and tables[name].empty:
            tables[name] = None
    return tables, faults
