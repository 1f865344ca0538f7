"""From the stored downloads to the tables of a format 1 dataset."""

import logging
from datetime import date
from pathlib import Path

import pandas as pd
import tomli_w

from backtester.data.dataset import Dataset
from backtester.data.schema import FORMAT
from backtester.errors import InputError
from backtester.output import staged_folder
from backtester.output.folders import TABLE_SUFFIXES, users_files
from backtester.progress import track
from backtester.sources.company_facts import read_companies
from backtester.sources.edgar import facts_files
from backtester.sources.factors import factors_table
from backtester.sources.histories import benchmark_days
from backtester.sources.members import Member, companies_table, membership_table
from backtester.sources.prices import market_table, member_quotes
from backtester.sources.shares import true_splits, without_other_class
from backtester.sources.store import Store, last_close

KIND = "fetch sp500"
TOLERATED_BEHIND = 0.02  # of today's members


def trading_days(store: Store, start: date) -> pd.DatetimeIndex:
    """The benchmark's days, so that a vendor's stray holiday bar adds none. Weekdays where it has none."""
    known = benchmark_days(store)
    days = pd.bdate_range(start, last_close().date(), name="date", unit="ns")
    return days[days.isin(known) | (days < known[0]) | (days > known[-1])] if len(known) else days


def assemble(
    store: Store, members: list[Member], calendar: pd.DatetimeIndex, behind: set[str], jobs: int
) -> dict[str, pd.DataFrame]:
    """The tables by name, less the empty ones. `behind` names those whose prices are yet to be renewed."""
    parts: dict[str, dict[str, pd.DataFrame]] = {"prices": {}, "fundamentals": {}, "splits": {}}
    all_reports = read_companies((facts_files(store, member) for member in members), jobs)
    for member, reports in track(zip(members, all_reports, strict=True), "Building", len(members)):
        if (quotes := member_quotes(store, member, calendar)) is not None:
            reports = without_other_class(reports, quotes)
            parts["splits"][member.ticker] = true_splits(quotes, reports).reset_index()
            closes = quotes.loc[quotes.index.isin(calendar), ["adj_close", "raw_close"]]
            parts["prices"][member.ticker] = closes.where(closes > 0).dropna(subset="adj_close").reset_index()
        parts["fundamentals"][member.ticker] = reports

    tables = {name: pd.concat(part, names=["ticker"]).reset_index("ticker") for name, part in parts.items() if part}
    if "prices" in tables:
        tables["prices"] = _until_complete(tables["prices"], members, behind)
    tables["membership"] = membership_table(members)
    tables["companies"] = companies_table(members)
    tables["market"] = market_table(store).drop(columns="equal_weight_fund", errors="ignore").reset_index()
    if (factors := factors_table(store)) is not None:
        tables["factors"] = factors.loc[str(calendar[0].date()) :].reset_index()
    return {name: table for name, table in tables.items() if len(table)}


def publish(tables: dict[str, pd.DataFrame], out: Path) -> Dataset:
    """Replace the dataset in `out`, but only with one that reads back."""
    with staged_folder(out, KIND) as staging:
        for name, table in tables.items():
            if name in ("prices", "fundamentals"):
                table.to_parquet(staging / f"{name}.parquet", index=False)
            else:
                table.to_csv(staging / f"{name}.csv", index=False)
        (staging / "dataset.toml").write_text(tomli_w.dumps({"format": FORMAT, "name": "S&P 500"}), "utf-8")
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


def _until_complete(prices: pd.DataFrame, members: list[Member], behind: set[str]) -> pd.DataFrame:
    """After half an update, the newest days would look as if half the index had died. Hold them back."""
    current = {member.ticker for member in members if member.is_current}
    ends = prices[prices["ticker"].isin(current & behind)].groupby("ticker")["date"].max()
    return prices[prices["date"] <= ends.max()] if len(ends) > TOLERATED_BEHIND * len(current) else prices
