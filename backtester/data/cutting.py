"""A dataset without its future."""

import datetime
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from backtester.data.dataset import Dataset
from backtester.data.filings import known_from
from backtester.data.schema import ITEMS
from backtester.data.sectors import undated_sectors
from backtester.errors import InputError


def cut_off(dataset: Dataset, date: pd.Timestamp) -> Dataset:
    """The dataset as it could have been built on the evening of `date`, with all its tickers."""
    membership = dataset.membership
    if membership is not None:
        membership = membership[membership["start"] <= date].assign(
            end=lambda spells: spells["end"].where(spells["end"] <= date)
        )
    return replace(
        dataset,
        adj_close=dataset.adj_close[:date].copy(),
        raw_close=None if dataset.raw_close is None else dataset.raw_close[:date].copy(),
        volume=None if dataset.volume is None else dataset.volume[:date].copy(),
        fundamentals=dataset.fundamentals[known_from(dataset.fundamentals) <= date],
        membership=membership,
        splits=dataset.splits[dataset.splits["date"] <= date],
        delistings=dataset.delistings[dataset.delistings["date"] <= date],
        companies=dataset.companies.assign(sector=undated_sectors(dataset)),
        sectors=None if dataset.sectors is None else dataset.sectors[dataset.sectors["date"] <= date],
        market=dataset.market[dataset.market.index <= date].copy(),
        factors=dataset.factors[dataset.factors.index <= date].copy(),
        daily=None if dataset.daily is None else dataset.daily[dataset.daily["known"] < date],
    )


def sealed(dataset: Dataset, holdout: datetime.date | None) -> Dataset:
    """The dataset with no trace of `holdout` or any later day: not even the tickers and columns that begin then."""
    if holdout is None:
        return dataset
    if holdout <= (first := dataset.adj_close.index[0].date()):
        raise InputError(f"holdout = {holdout} seals all the prices, which begin on {first}. Choose a later holdout.")
    eve = min(holdout, pd.Timestamp.max.date()) - datetime.timedelta(days=1)
    cut = cut_off(dataset, pd.Timestamp(eve))
    priced = cut.adj_close.columns[cut.adj_close.notna().any()]
    seen = {*priced, *(() if cut.membership is None else cut.membership["ticker"])}

    def rows(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["ticker"].isin(seen)].reset_index(drop=True)

    def matrix(table: pd.DataFrame | None) -> pd.DataFrame | None:
        return None if table is None or table[priced].isna().all(axis=None) else table[priced]

    sectors = None if cut.sectors is None else rows(cut.sectors)
    daily = None if cut.daily is None else _filled(rows(cut.daily))
    if daily is not None:
        daily = None if daily.empty else daily.assign(ticker=daily["ticker"].cat.remove_unused_categories())
    return replace(
        cut,
        adj_close=cut.adj_close[priced],
        raw_close=matrix(cut.raw_close),
        volume=matrix(cut.volume),
        fundamentals=_filled(rows(cut.fundamentals), keep=ITEMS),
        splits=rows(cut.splits),
        delistings=rows(cut.delistings),
        companies=rows(cut.companies),
        sectors=None if sectors is None or sectors.empty else sectors,
        market=_filled(cut.market),
        factors=_filled(cut.factors),
        daily=daily,
    )


def _filled(table: pd.DataFrame, keep: Iterable[str] = ()) -> pd.DataFrame:
    """Without the columns of numbers that have none, as a file is read."""
    numbers = table.select_dtypes(float)
    return table.drop(columns=numbers.columns[numbers.isna().all()].difference(list(keep)))
