"""What a strategy would see on one day, to explore in a notebook."""

import datetime
from pathlib import Path

import pandas as pd

from backtester.backtesting.session import read_dataset
from backtester.config import Config
from backtester.data.dataset import Dataset
from backtester.data.history import History
from backtester.data.snapshot import Snapshot
from backtester.errors import InputError
from backtester.scoring.schedule import Schedule
from backtester.tables.cells import as_text
from backtester.tables.dates import UnclearDateError, parse_dates


def snapshot(data: str | Path | Dataset, date: str | datetime.date) -> Snapshot:
    """The `past` of a run with default settings, at the close of the last trading day up to `date`.

    `data` is "demo", a dataset's folder or a `Dataset`.
    """
    if not isinstance(data, str | Path | Dataset):
        raise InputError(f'data must be "demo", a folder or a Dataset, not {type(data).__name__}.')
    wanted = _day(date)
    config = Config.model_construct(data=data.name if isinstance(data, Dataset) else str(Path(data).expanduser()))
    history = History.of(data if isinstance(data, Dataset) else read_dataset(config), config.max_age_days)
    calendar = history.calendar
    if wanted < calendar[0]:
        raise InputError(f"{wanted:%Y-%m-%d} is before the first price. Give {calendar[0]:%Y-%m-%d} or later.")
    schedule = Schedule.of(calendar, config.rebalance, config.lag_days)
    return schedule.snapshot(history, calendar[calendar.searchsorted(min(wanted, calendar[-1]), "right") - 1])


def _day(date: object) -> pd.Timestamp:
    try:
        day = parse_dates(pd.Series([as_text(date).strip()], dtype="str")).iloc[0]
    except UnclearDateError as error:
        raise InputError(f"{date!r} {error}. Write it as YYYY-MM-DD.") from None
    if pd.isna(day):
        raise InputError(f"{date!r} is not a date. Write it as YYYY-MM-DD.")
    return day
