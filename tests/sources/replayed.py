"""The whole index on the loopback server: recordings where there are any, and the reference data in their layouts."""

import gzip
import json

import numpy as np
import pandas as pd
from sources import archives, invented
from sources.loopback import DATES, LISTINGS, SYMBOLS, chart_path, facts_path

from backtester.sources.edgar.xbrl import ITEM_TAGS
from backtester.sources.membership.members import known_successions, members_of
from backtester.sources.membership.spells import match, parse_listings, parse_spells

FAILS_FROM = "2018-02-28"
DAYS_WITH_A_FAIL = 0.42  # as in the recordings, for dead members
TAGS = {item: tags[0] for item, tags in ITEM_TAGS.items()} | {
    "revenue": "Revenues",
    "shares": "EntityCommonStockSharesOutstanding",
}
FLOWS = ["revenue", "gross_profit", "operating_income", "net_income", "operating_cash_flow", "capex"]


def whole_index(recordings, reference):
    """Yahoo has only the companies in the SEC's list, and WIKI only the symbols and years that it really has."""
    routes = {path: (recordings / "membership" / path.rpartition("/")[2]).read_bytes() for path in (DATES, LISTINGS)}
    routes[SYMBOLS] = _read(recordings / "edgar/company_tickers.json.gz")
    listed = {}
    for row in json.loads(routes[SYMBOLS]).values():
        listed.setdefault(row["cik_str"], []).append(row["ticker"])
    reports = dict(list(reference.fundamentals.query("filed >= '2009-06'").groupby("ticker")))

    dead = {}
    spells = match(parse_spells(routes[DATES]), parse_listings(routes[LISTINGS]))
    for member in members_of([spell for spell in spells if spell.end.year >= 2007], known_successions()):
        if (ticker := _in_reference(member, reference)) is None:
            continue
        quotes = _quotes(reference, ticker)
        if member.ciks and ticker in reports:
            routes[facts_path(member.ciks[-1])] = lambda request, rows=reports[ticker]: _facts(rows)
        symbols, own = listed.get(member.ciks[-1] if member.ciks else None, []), member.symbol.replace(".", "-")
        if member.is_current and any(own in held for held in listed.values()):  # perhaps under a new CIK
            symbols = [own]
        if own in symbols or (symbols and not member.lost_symbol and chart_path(symbols[0]) not in routes):
            routes[chart_path(own if own in symbols else symbols[0])] = lambda request, q=quotes: _chart(q, request)
        if own not in symbols:
            dead[member] = quotes

    for path in (recordings / "edgar/companyfacts").iterdir():
        routes[facts_path(int(path.name[3:13]))] = _read(path)
    for path in (recordings / "edgar/submissions").iterdir():
        routes[f"/edgar/submissions/{path.stem}"] = _read(path)
    market = reference.market.assign(risk_free=100 * reference.market["risk_free"]).loc[: reference.adj_close.index[-1]]
    for symbol, name in {"SPY": "benchmark", "^NDX": "nasdaq", "^IRX": "risk_free"}.items():
        routes[chart_path(symbol)] = invented.chart(market[name].dropna())
    return routes | _wiki(recordings / "wiki", dead) | _fails(recordings / "ftd", dead) | invented.factor_routes()


def _read(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def _in_reference(member, reference):
    companies = reference.companies[reference.companies["ticker"].isin(reference.adj_close.columns)]
    same_company = companies.loc[companies["cik"].astype(float).isin(member.ciks), "ticker"].tolist()
    if member.ticker in companies["ticker"].to_numpy():
        return member.ticker
    return same_company[0] if same_company else None


def _quotes(reference, ticker):
    quotes = pd.DataFrame({"adj_close": reference.adj_close[ticker], "raw_close": reference.raw_close[ticker]})
    quotes = quotes.dropna(subset="adj_close").loc["2006":]
    basis = (quotes["raw_close"] / quotes["adj_close"]).bfill().ffill().fillna(1)
    splits = reference.splits[reference.splits["ticker"] == ticker].set_index("date")["ratio"]
    return quotes.assign(raw_close=quotes["adj_close"] * basis, split=splits.reindex(quotes.index, fill_value=1.0))


def _chart(quotes, request):
    quotes = quotes.tail(1) if "range" in request.query else quotes
    later = quotes["split"].prod() / quotes["split"].cumprod()
    splits = [(day, ratio, 1) for day, ratio in quotes["split"][quotes["split"] != 1].items()]
    return invented.chart((quotes["raw_close"] / later).round(6), quotes["adj_close"].round(6), splits)


def _facts(reports):
    facts = []
    for row in reports.to_dict("records"):
        start = str((row["period_end"] - pd.Timedelta(days=90)).date())
        end, filed = str(row["period_end"].date()), str(row["filed"].date())
        facts += [
            invented.fact(tag, row[item], filed if item == "shares" else end, filed, start if item in FLOWS else None)
            for item, tag in TAGS.items()
            if row[item] == row[item]
        ]
    return invented.facts_document(facts)


def _wiki(folder, dead):
    spans = pd.read_csv(folder / "WIKI_metadata.csv", index_col="code", keep_default_na=False)
    prices = {}
    for member, quotes in dead.items():
        for symbol in {spell.symbol.replace(".", "_") for spell in member.spells} & set(spans.index):
            span = quotes.loc[spans.loc[symbol, "from_date"] : spans.loc[symbol, "to_date"]]
            if len(span) > len(prices.get(symbol, ())):
                prices[symbol] = span
    names = {"Close": "raw_close", "Adj. Close": "adj_close", "Split Ratio": "split", "Volume": "volume"}
    for path in [*folder.glob("trimmed/*"), *folder.glob("whole/*")]:
        recorded = pd.read_csv(path, index_col=0, parse_dates=True).rename(columns=names).sort_index()
        symbol, last = path.name.split(".")[0], recorded.index[-1]
        if len(rest := prices.get(symbol, recorded).loc[last:]) > 1:  # many were recorded before the table ended
            scale = recorded["adj_close"][last] / rest["adj_close"].iloc[0]
            recorded = pd.concat([recorded, rest.assign(adj_close=rest["adj_close"] * scale, volume=1e6).iloc[1:]])
        prices[symbol] = recorded
    return archives.wiki_routes(dict(sorted(prices.items())))


def _fails(folder, dead):
    random, closes = np.random.default_rng(0), {}
    for member, quotes in dead.items():
        for spell, following in zip(member.spells, [*member.spells[1:], None], strict=True):
            days = quotes["raw_close"].loc[FAILS_FROM : following and str(following.start)]
            closes[spell.symbol] = days[random.random(len(days)) < DAYS_WITH_A_FAIL].combine_first(
                closes.get(spell.symbol, days[:0])
            )
    prices = {symbol: days.to_frame("raw_close") for symbol, days in closes.items()}
    recorded = {path.name[8:15]: _read(path) for path in folder.glob("*/cnsfails*")}
    rows = (line.split("|") for half in sorted(recorded) for line in recorded[half].decode("latin-1").splitlines())
    cusips = {row[2]: row[1] for row in rows if len(row) > 2}
    for symbol in prices.keys() & cusips.keys():  # or the recorded days would be another security's
        prices[symbol]["cusip"] = cusips[symbol]
    return archives.fails_file_routes(archives.fails_files(prices) | recorded)
