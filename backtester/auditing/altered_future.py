"""Datasets whose future has been changed. Nothing decided up to the date may notice."""

from dataclasses import replace

import numpy as np
import pandas as pd

from backtester.data.dataset import Dataset
from backtester.data.filings import known_from


def scrambled(dataset: Dataset, date: pd.Timestamp, seed: int) -> Dataset:
    """The same tables, with every value and event after `date` changed at random."""
    random = np.random.default_rng(seed)

    def jolt(table: pd.DataFrame, later: np.ndarray) -> pd.DataFrame:
        numbers = table.select_dtypes(float).columns
        values = table[numbers].to_numpy(copy=True)
        values[later] *= random.lognormal(0, 0.5, (later.sum(), len(numbers)))
        jolted = pd.DataFrame(values, table.index, numbers)
        return jolted if len(numbers) == table.shape[1] else table.assign(**jolted)

    def postpone(table: pd.DataFrame, column: str) -> pd.DataFrame:
        delay = pd.to_timedelta(random.integers(1, 400, len(table)), unit="D")
        return table.assign(**{column: table[column].mask(table[column] > date, table[column] + delay)})

    def by_day(table: pd.DataFrame) -> pd.DataFrame:
        return jolt(table, table.index > date)

    def events(table: pd.DataFrame) -> pd.DataFrame:
        return postpone(jolt(table, (table["date"] > date).to_numpy()), "date")

    def reclassify(table: pd.DataFrame) -> pd.DataFrame:
        drawn = random.choice([*table["sector"].dropna().unique(), "Scrambled"], len(table))
        return postpone(table.assign(sector=table["sector"].mask(table["date"] > date, drawn)), "date")

    def redraw(table: pd.DataFrame) -> pd.DataFrame:
        """Zeros and signs change too, which a jolt would keep. The rows of `date` itself are not known yet."""
        later = (table["known"] >= date).to_numpy()
        table = jolt(table, later)
        for name in table.select_dtypes(float):
            table.loc[later, name] = random.permutation(table.loc[later, name]) + random.normal(0, 1e-3, later.sum())
        return table

    delistings = events(dataset.delistings)
    return replace(
        dataset,
        adj_close=by_day(dataset.adj_close),
        raw_close=None if dataset.raw_close is None else by_day(dataset.raw_close),
        fundamentals=jolt(dataset.fundamentals, (known_from(dataset.fundamentals) > date).to_numpy()),
        membership=None if dataset.membership is None else postpone(postpone(dataset.membership, "start"), "end"),
        splits=events(dataset.splits),
        delistings=delistings.assign(**{"return": delistings["return"].clip(lower=-1)}),
        market=by_day(dataset.market),
        factors=by_day(dataset.factors),
        sectors=None if dataset.sectors is None else reclassify(dataset.sectors),
        volume=None if dataset.volume is None else by_day(dataset.volume),
        daily=None if dataset.daily is None else redraw(dataset.daily),
    )
