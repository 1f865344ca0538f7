"""From the stored downloads to the tables of a dataset."""

import logging
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import tomli_w

from backtester.data.dataset import Dataset
from backtester.data.schema import NEWEST_FORMAT
from backtester.errors import InputError
from backtester.output import staged_folder
from backtester.output.folders import TABLE_SUFFIXES, users_files
from backtester.progress import track
from backtester.sources import fails, wiki
from backtester.sources.edgar.company_facts import read_companies
from backtester.sources.edgar.delistings import delistings_table
from backtester.sources.edgar.facts import facts_files
from backtester.sources.edgar.public_float import with_float_shares
from backtester.sources.edgar.screening import sound_reports
from backtester.sources.factors import factors_table
from backtester.sources.membership.members import Member, companies_table, membership_table
from backtester.sources.prices.choice import Archives, member_quotes, whole_days
from backtester.sources.prices.market import MARKET_SYMBOLS, market_table
from backtester.sources.prices.shares import true_splits, without_other_class
from backtester.sources.prices.splice import source_spans
from backtester.sources.store import Store

KIND = "fetch sp500"


class Assembled(NamedTuple):
    tables: dict[str, pd.DataFrame]  # by name, less the empty ones
    left_out: dict[str, str]  # by ticker, what and why


def assemble(store: Store, members: list[Member], calendar: pd.DatetimeIndex, behind: set[str], jobs: int) -> Assembled:
    """`behind` names the members whose prices are yet to be renewed."""
    archives = {"wiki": wiki.histories(store, members, calendar), "fails": fails.histories(store, members, calendar)}
    parts: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    left_out = {}
    all_reports = read_companies((facts_files(store, member) for member in members), jobs)
    for member, reports in track(zip(members, all_reports, strict=True), "Building", len(members)):
        try:
            own = _member_tables(store, member, reports, calendar, archives)
        except (ValueError, TypeError, LookupError, ArithmeticError, OSError) as error:  # it must not cost the rest
            own, left_out[member.ticker] = {}, f"its downloads are unusable: {error}"
        for name, table in own.items():
            if len(table):
                parts[name][member.ticker] = table

    tables = {name: pd.concat(part, names=["ticker"]).reset_index("ticker") for name, part in parts.items()}
    if "prices" in tables:
        prices = tables["prices"].reset_index(drop=True)
        prices = prices[prices["date"].isin(whole_days(prices, members, behind))]
        tables["sources"] = source_spans(prices)
        tables["prices"] = prices.drop(columns="source")
        tables["delistings"] = delistings_table(store, members, prices)
    if "fundamentals" in tables:
        tables["fundamentals"], blanked = sound_reports(tables["fundamentals"].reset_index(drop=True))
        left_out |= blanked
    tables["membership"] = membership_table(members)
    tables["companies"] = companies_table(members)
    tables["market"] = market_table(store).drop(columns="equal_weight_fund", errors="ignore").reset_index()
    if (factors := factors_table(store)) is not None:
        tables["factors"] = factors.loc[str(calendar[0].date()) :].reset_index()
    return Assembled({name: table for name, table in tables.items() if len(table)}, left_out)


def _member_tables(
    store: Store, member: Member, reports: pd.DataFrame, calendar: pd.DatetimeIndex, archives: Archives
) -> dict[str, pd.DataFrame]:
    quotes, repairs = member_quotes(store, member, calendar, archives)
    if quotes is None:
        return {"fundamentals": reports}
    reports = without_other_class(reports, quotes)
    prices = quotes[quotes.index.isin(calendar)].reindex(columns=["adj_close", "raw_close", "volume", "source"])
    volume = prices["volume"].where(prices["volume"].between(0, np.inf, "left"))
    return {
        "prices": prices.assign(volume=volume).reset_index(),
        "splits": true_splits(quotes, reports).reset_index(),
        "fundamentals": with_float_shares(reports, quotes, facts_files(store, member)),
        "repairs": pd.DataFrame(repairs).round({"was": 4, "now": 4}),
    }


def publish(tables: dict[str, pd.DataFrame], out: Path) -> Dataset:
    """Replace the dataset in `out`, but only with one that reads back."""
    with staged_folder(out, KIND) as staging:
        for name, table in tables.items():
            if name in ("prices", "fundamentals"):
                table.to_parquet(staging / f"{name}.parquet", index=False)
            else:
                table.to_csv(staging / f"{name}.csv", index=False)
        description = {"format": NEWEST_FORMAT, "name": "S&P 500", "benchmark": MARKET_SYMBOLS["benchmark"]}
        (staging / "dataset.toml").write_text(tomli_w.dumps(description), "utf-8")
        try:
            dataset = Dataset.read(staging)
        except InputError as error:
            raise InputError(f"The downloads make a faulty dataset, so {out} is unchanged. {error}") from None
        _give_way(staging, out)
    return dataset


def _give_way(staging: Path, out: Path) -> None:
    """A table that the user has taken over stays theirs."""
    fetched = {path.stem: path for path in staging.iterdir()}
    for path in users_files(out).values():
        if path.suffix.lower() in (*TABLE_SUFFIXES, ".toml") and (ours := fetched.pop(path.stem.lower(), None)):
            ours.unlink()
            logging.getLogger("backtester").warning("%s is yours, so it was not updated. Remove it to get ours.", path)
