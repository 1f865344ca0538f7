"""Invented replies in each service's shape, and a small index made of them."""

import io
import zipfile

import numpy as np
import pandas as pd
from sources.archives import fails_routes
from sources.loopback import DATES, LISTINGS, SYMBOLS, chart_path, facts_path, tiingo_path

from backtester.sources import factors

TOKEN = "invented-token"
DAYS = pd.bdate_range("2019-01-02", "2021-06-30")
SPLIT_DAY, SPIN_OFF_DAY, DEATH = "2020-08-03", "2020-09-01", "2020-06-01"
DATES_HEADER = "ticker,start_date,end_date\n"
LISTINGS_HEADER = "symbol,cik,name,sector,date_added,date_removed,created_at\n"


def fact(tag, value, end, filed, start=None, form="10-Q"):
    span = {"start": start} if start else {}
    return tag, {**span, "end": end, "val": value, "accn": f"{form}-{filed}", "form": form, "filed": filed}


def facts_document(facts):
    taxonomies = {}
    for tag, row in facts:
        tags = taxonomies.setdefault("dei" if tag.startswith("Entity") else "us-gaap", {})
        units = tags.setdefault(tag, {"units": {}})["units"]
        units.setdefault("shares" if "Shares" in tag else "USD", []).append(row)
    return {"cik": 1, "entityName": "Invented", "facts": taxonomies}


def steady_filer(shares=lambda filed: 1e6):
    facts = []
    for quarter in pd.period_range("2018Q1", "2021Q1", freq="Q"):
        start, end = str(quarter.start_time.date()), str(quarter.end_time.date())
        filed = str((quarter.end_time + pd.Timedelta(days=20)).date())
        facts += [
            fact("Revenues", 5e6, end, filed, start),
            fact("Assets", 9e7, end, filed),
            fact("EntityCommonStockSharesOutstanding", shares(filed), filed, filed),
        ]
    return facts_document(facts)


def walk(seed, days=DAYS):
    return pd.Series(50 * np.exp(np.random.default_rng(seed).normal(0, 0.01, len(days)).cumsum()), days)


def chart(close, adj_close=None, splits=()):
    """As Yahoo gives it: `close` is already divided by every later split."""

    def stamps(days):
        return (pd.DatetimeIndex(days).as_unit("s").asi8 + 15 * 3600).tolist()

    events = {
        str(stamp): {"date": stamp, "numerator": new, "denominator": old, "splitRatio": f"{new}:{old}"}
        for day, new, old in splits
        for stamp in stamps([day])
    }
    meta = {"currency": "USD", "instrumentType": "EQUITY", "exchangeTimezoneName": "America/New_York"}
    quote = dict.fromkeys(["open", "high", "low", "close"], close.tolist()) | {"volume": [100] * len(close)}
    adjusted = (close if adj_close is None else adj_close).tolist()
    result = {
        "meta": meta | {"validRanges": ["1d", "max"]},
        "timestamp": stamps(close.index),
        "events": {"splits": events} if events else {},
        "indicators": {"quote": [quote], "adjclose": [{"adjclose": adjusted}]},
    }
    return {"chart": {"result": [result], "error": None}}


def tiingo_bars(close):
    return [
        {"date": f"{day:%Y-%m-%d}T00:00:00.000Z", "close": price, "adjClose": price / 2, "splitFactor": 1.0}
        for day, price in close.items()
    ]


def factor_archive(columns):
    rows = [
        f"20190102,{','.join(['  1.50'] * len(columns))},",
        f"20190103,{','.join(['-99.99'] * len(columns))}",
    ]
    text = [
        "Prose, with commas, of any length.",
        "",
        "," + ",".join(columns) + "  ",
        *rows,
        "",
        "Copyright 2026",
    ]
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("factors.CSV", "\r\n".join(text))
    return content.getvalue()


def factor_routes():
    return {f"/french{factors.FOLDER}/{name}.zip": factor_archive(c) for name, c in factors.ARCHIVES.items()}


def symbol_list(holders):
    return {str(n): {"cik_str": cik, "ticker": s, "title": s} for n, (s, cik) in enumerate(holders.items())}


def small_index():
    """SPLT splits, SPIN spins off, OLD becomes NEW.B, and DEAD dies."""
    return {
        DATES: DATES_HEADER
        + f"SPLT,2010-01-04,\nSPIN,2010-01-04,\nDEAD,2019-01-02,{DEATH}\n"
        + "OLD,2010-01-04,2020-03-02\nNEW.B,2020-03-02,\n",
        LISTINGS: LISTINGS_HEADER
        + "SPLT,1,Splitter,energy,2010-01-04,,2010-01-04\n"
        + "SPIN,2,Spinner,energy,2010-01-04,,2010-01-04\n"
        + "OLD,3,Old Name,utilities,2010-01-04,2020-03-02*,2010-01-04\n"
        + "NEW.B,3,New Name,utilities,2010-01-04,,2020-03-02\n"
        + f"DEAD,4,Departed,energy,2019-01-02,{DEATH},2019-01-02\n",
        SYMBOLS: symbol_list({"SPLT": 1, "SPIN": 2, "NEW-B": 3}),
        facts_path(1): steady_filer(lambda filed: 2e6 if filed > SPLIT_DAY else 1e6),
        facts_path(2): steady_filer(),
        facts_path(3): steady_filer(),
        chart_path("SPLT"): chart(walk(1), walk(1) * 0.9, [(SPLIT_DAY, 2, 1)]),
        chart_path("SPIN"): chart(walk(2), splits=[(SPIN_OFF_DAY, 1281, 1000)]),
        chart_path("NEW-B"): chart(walk(3)),
        tiingo_path("DEAD"): tiingo_bars(walk(4)[:DEATH]),
        chart_path("SPY"): chart(walk(5)),
        chart_path("RSP"): chart(walk(6)),
        chart_path("^NDX"): chart(walk(7)),
        chart_path("^IRX"): chart(pd.Series(2.5, DAYS)),
        **fails_routes({"OTHER": walk(8)[:3]}),
        **factor_routes(),
    }
