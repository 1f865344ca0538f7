"""One dataset on one schedule: everything that strategies, portfolios and sweeps can share."""

from functools import cached_property

import numpy as np
import pandas as pd

from backtester.config import Config
from backtester.data.checks.calendar import calendar_faults
from backtester.data.coverage import first_covered, percent_down
from backtester.data.cross_section import CrossSection
from backtester.data.dataset import Dataset
from backtester.data.history import History
from backtester.data.valuation import Valuation
from backtester.errors import InputError
from backtester.scoring.schedule import Schedule


class Timeline:
    def __init__(self, dataset: Dataset, config: Config) -> None:
        self.dataset = dataset
        self.history = History.of(dataset, config.max_age_days)
        if config.end:
            first = self.history.calendar[0].date()
            if config.end < first:
                raise InputError(f"end = {config.end} is before the first price, on {first}. Choose a later end.")
            if config.end < self.history.calendar[-1].date():
                self.history = self.history.until(pd.Timestamp(config.end))
        self.calendar = self.history.calendar
        for fault in calendar_faults(dataset.adj_close[: self.calendar[-1]]):
            raise InputError(fault)
        self.schedule = Schedule.quarterly(self.calendar, config.lag_days)
        self.decisions = self.schedule.dates
        self._sections: dict[int, CrossSection] = {}

    def cross_section(self, date: pd.Timestamp) -> CrossSection:
        if (day := self.calendar.get_loc(date)) not in self._sections:
            self._sections[day] = CrossSection(self.history, day)
        return self._sections[day]

    @cached_property
    def valuation(self) -> Valuation:
        return Valuation(self.history, self.decisions)

    @cached_property
    def next_returns(self) -> dict[pd.Timestamp, pd.Series]:
        """For each decision but the last, the returns from its close to the next one's."""
        return {
            date: self.valuation.returns(period.day, period.next_day)
            for date, period in self.schedule.periods.items()
            if period.next_day is not None
        }

    @cached_property
    def coverage(self) -> pd.DataFrame:
        return self.history.coverage()

    def daily_rates(self, dates: pd.DatetimeIndex) -> np.ndarray:
        """The risk-free return up to each of these trading days but the first."""
        return self.valuation.daily_rate[self.calendar.get_indexer(dates[1:])]

    def with_history(self, days: int) -> pd.DatetimeIndex:
        """The decisions that have at least `days` trading days before them."""
        return self.decisions[self.calendar.get_indexer(self.decisions) >= days]

    def candidates(self, config: Config, history_days: int) -> pd.DatetimeIndex:
        """The decisions that a run may trade, going by `start`, coverage and price history."""
        span = f"The prices run from {self.calendar[0]:%Y-%m-%d} to {self.calendar[-1]:%Y-%m-%d}"
        possible = self.with_history(history_days)
        if possible.empty or not self.schedule.can_fill(possible[0]):
            raise InputError(
                f"Too little history. {span}, and no decision has {history_days} trading days before it and "
                "one after. Give more data, a later end, or a strategy that needs less."
            )
        coverage = self.coverage["coverage"][self.decisions]
        covered = first_covered(coverage, config.min_coverage)
        if covered is None:
            raise InputError(
                f"Prices cover only {percent_down(coverage.iloc[-1])} of members on {coverage.index[-1]:%Y-%m-%d}, "
                f"under min_coverage = {config.min_coverage}. Add the missing prices (backtester check lists them), "
                "set an earlier end, or lower min_coverage and accept survivorship bias."
            )
        earliest = max(covered, possible[0])
        if config.start is None:
            return self.decisions[self.decisions >= earliest]

        wanted = self.decisions[self.decisions.date >= config.start]
        if wanted.empty:
            raise InputError(f"No decision falls on or after start = {config.start}. {span}: choose an earlier start.")
        low = coverage[wanted][lambda share: share < config.min_coverage]
        if len(low):
            dates = ", ".join(f"{date:%Y-%m-%d} ({percent_down(share)})" for date, share in low.iloc[:4].items())
            raise InputError(
                f"start = {config.start} is refused: coverage is under min_coverage = {config.min_coverage} on "
                f"{dates}{f' and {len(low) - 4} later decisions' if len(low) > 4 else ''}. Set start = "
                f"{earliest:%Y-%m-%d} or later, add the missing prices, or lower min_coverage and accept "
                "survivorship bias."
            )
        if wanted[0] < possible[0]:
            raise InputError(
                f"Too little history for start = {config.start}: the strategy needs {history_days} trading days "
                f"of prices before {wanted[0]:%Y-%m-%d}. Set start = {earliest:%Y-%m-%d} or later."
            )
        return wanted
