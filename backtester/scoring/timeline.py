"""One dataset on one schedule: everything that strategies, portfolios and sweeps can share."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from backtester.config import Config, Rebalance
from backtester.data.coverage import first_covered, percent_down
from backtester.data.cross_section import CrossSection
from backtester.data.dataset import Dataset
from backtester.data.history import History
from backtester.data.screen import Screen
from backtester.data.spacing import LONGEST_HOLIDAY, quoted_dates, why_not_daily
from backtester.data.valuation import Valuation
from backtester.errors import InputError
from backtester.scoring.schedule import Schedule


def timing_of(config: Config) -> str:
    """The settings that shape a timeline, besides its data."""
    return repr((config.end, config.holdout, config.rebalance, config.universe, config.lag_days, config.max_age_days))


class Timeline:
    def __init__(self, dataset: Dataset, config: Config) -> None:
        self.dataset = dataset
        self.history = History.of(dataset, config.max_age_days)
        self.screen = Screen(**config.universe.model_dump())
        if self.screen != Screen():
            self.history = replace(self.history, screen=self.screen)
        if config.end:
            first = self.history.calendar[0].date()
            if config.end < first:
                raise InputError(f"end = {config.end} is before the first price, on {first}. Choose a later end.")
            if config.end < self.history.calendar[-1].date():
                self.history = self.history.until(pd.Timestamp(config.end))
        self.calendar = self.history.calendar
        self.schedule = Schedule.of(self.calendar, config.rebalance, config.lag_days)
        self.decisions = self.schedule.dates
        self._sections: dict[int, CrossSection] = {}
        self._config = config
        self._label_returns: dict[Rebalance, dict[pd.Timestamp, pd.Series]] = {}

    @cached_property
    def data_hash(self) -> str:
        return self.dataset.fingerprint

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for timelines that show a strategy the same."""
        return self.data_hash, self.dataset.split_adjusted, timing_of(self._config)

    def cross_section(self, date: pd.Timestamp) -> CrossSection:
        return self.section_on(self.calendar.get_loc(date))

    def section_on(self, day: int) -> CrossSection:
        if day not in self._sections:
            self._sections[day] = CrossSection(self.history, day)
        return self._sections[day]

    @cached_property
    def valuation(self) -> Valuation:
        return Valuation(self.history, self.decisions)

    def spaced(self, rebalance: Rebalance) -> Schedule:
        """Another schedule on the same calendar."""
        return Schedule.of(self.calendar, rebalance, self._config.lag_days)

    def label_returns(self, spacing: Rebalance) -> dict[pd.Timestamp, pd.Series]:
        """By date of that schedule, its universe's returns from its close to the next one's, as known then."""
        if spacing not in self._label_returns:
            schedule = self.spaced(spacing)
            same = schedule.dates.equals(self.decisions)
            valuation = self.valuation if same else Valuation(self.history, schedule.dates)
            self._label_returns[spacing] = {
                date: valuation.returns(self.history.universe(each.day), each.day, each.next_day, horizon=each.next_day)
                for date, each in schedule.periods.items()
                if each.next_day is not None
            }
        return self._label_returns[spacing]

    def why_unusable(self, name: str, since: pd.Timestamp | None = None) -> str | None:
        """What keeps a column of the market table from being used as a daily series, if anything."""
        if self.history.market_series(name) is None:
            return f"the dataset's market table has no {name} column"
        spacing = why_not_daily(quoted_dates(self.history.market[name][since:]), LONGEST_HOLIDAY)
        return spacing and f"the {name} is not daily, but {spacing}"

    @cached_property
    def coverage(self) -> pd.DataFrame:
        return self.history.coverage()

    def daily_rates(self, dates: pd.DatetimeIndex) -> np.ndarray:
        """The risk-free return up to each of these trading days but the first."""
        return self.valuation.daily_rate[self.calendar.get_indexer(dates[1:])]

    def with_history(self, days: int) -> pd.DatetimeIndex:
        """The decisions that have at least `days` trading days before them."""
        return self.decisions[self.calendar.get_indexer(self.decisions) >= days]

    def late_start(self, config: Config, history_days: int, first: pd.Timestamp) -> str | None:
        """A note, if coverage is what kept a run from beginning before its `first` decision."""
        passed_over = self.with_history(history_days)
        passed_over = self.coverage["coverage"][passed_over[passed_over < first]]
        if config.start or passed_over.empty or passed_over.iloc[-1] >= config.min_coverage:
            return None
        date, share = passed_over.index[-1], passed_over.iloc[-1]
        return (
            f"The run starts on {first:%Y-%m-%d}, not {passed_over.index[0]:%Y-%m-%d}, since prices cover only "
            f"{percent_down(share)} of members on {date:%Y-%m-%d}, under min_coverage = {config.min_coverage}. Add "
            "the missing prices (backtester check lists them), or lower min_coverage and accept survivorship bias."
        )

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
