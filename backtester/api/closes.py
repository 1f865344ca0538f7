"""The input that `regimes` and `comovement` share: closes from a table or a dataset, over a period."""

import datetime
from pathlib import Path
from typing import Annotated, TypeAlias

import numpy as np
import pandas as pd
from pydantic import Field

from backtester.data.dataset import Dataset
from backtester.data.series import read_closes
from backtester.data.simulated import simulate_market
from backtester.data.spacing import LONGEST_CLOSURE, why_not_daily
from backtester.defaults import DEMO
from backtester.errors import InputError
from backtester.section import Section

Closes: TypeAlias = str | Path | pd.DataFrame | pd.Series | Dataset
Day: TypeAlias = str | datetime.date | None


class Options(Section):
    start: datetime.date | None
    end: datetime.date | None
    k: Annotated[int, Field(ge=2, le=200)] | None
    seed: int = Field(ge=0, lt=2**32)

    def within(self, table: pd.DataFrame | pd.Series) -> pd.DataFrame | pd.Series:
        """The rows from `start` to `end`, both included."""
        return table[slice(*(day and pd.Timestamp(day) for day in (self.start, self.end)))]


def open_closes(closes: Closes) -> tuple[str, Dataset | pd.DataFrame]:
    """A name for messages, and the dataset or else the table."""
    if isinstance(closes, pd.DataFrame | pd.Series):
        return "the given table", read_closes(closes)
    if isinstance(closes, Dataset):
        return closes.name, closes
    if closes == DEMO:
        return open_closes(simulate_market())
    path = Path(closes).expanduser()
    return open_closes(Dataset.read(path)) if path.is_dir() else (path.name, read_closes(path))


def require_positive(source: str, table: pd.DataFrame) -> None:
    """Raise at the first value of 0 or less, which has no logarithm."""
    for row, column in np.argwhere(table.to_numpy() <= 0)[:1]:
        raise InputError(
            f"{source}: {table.columns[column]} is {table.iat[row, column]:g} on {table.index[row]:%Y-%m-%d}, "
            "but a price must be above zero. Mend it or leave it empty."
        )


def require_daily(source: str, dates: pd.DatetimeIndex, longest_gap: int = LONGEST_CLOSURE) -> None:
    if spacing := why_not_daily(dates, longest_gap):
        raise InputError(
            f"{source}: the closes are {spacing}. Give daily ones, or leave those out with --start or --end."
        )
