"""What the runs of one call share: workers, the cache, and the dataset."""

import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from backtester.backtesting.backtest import Backtest
from backtester.backtesting.terms import policy_of
from backtester.config import Config
from backtester.data.checks.run_faults import run_faults
from backtester.data.cutting import sealed
from backtester.data.dataset import Dataset
from backtester.data.simulated import simulate_market
from backtester.defaults import DEMO
from backtester.errors import InputError
from backtester.runtime.cache import Cache, kept_within_limit
from backtester.runtime.context import Context
from backtester.runtime.workers import Workers
from backtester.scoring.loaded import LoadedStrategy
from backtester.scoring.loading import load_strategy
from backtester.scoring.regimes import walk_regimes
from backtester.scoring.timeline import Timeline, timing_of
from backtester.scoring.walk_forward import walk_forward


class Session:
    """`dataset`, if given, stands in for the one that a config names."""

    def __init__(self, dataset: Dataset | None, workers: Workers, cache: bool) -> None:
        self._given, self.workers, self._cache = dataset, workers, Cache(cache)
        self._dataset: tuple[Any, Any] = (None, None)  # the last one only, under its key
        self._timeline: tuple[Any, Any] = (None, None)

    def strategy(self, config: Config) -> LoadedStrategy:
        if config.fast and importlib.util.find_spec("sklearnex") is None:
            raise InputError('fast = true needs scikit-learn-intelex: install the extra with pip install ".[fast]".')
        strategy = load_strategy(config.strategy, Context(config.seed, config.fast, self._cache))
        if strategy.table and config.holdout:
            return replace(strategy, table=strategy.table.before(config.holdout))
        return strategy

    def timeline(self, config: Config) -> Timeline:
        if "demo" in config.model_fields_set and (self._given or config.data != DEMO):
            raise InputError(
                f"The demo settings shape only the simulated market, and the data here are {config.data}. "
                'Remove them, or write data = "demo". The seed of the run itself is `seed`.'
            )
        data = (config.data, config.demo)
        if self._dataset[0] != data:
            self._dataset = data, self._given or read_dataset(config)
        timing = (data, timing_of(config))
        if self._timeline[0] != timing:
            timeline = Timeline(sealed(self._dataset[1], config.holdout), config)
            for fault in run_faults(timeline.dataset, until=timeline.calendar[-1]):
                raise InputError(fault)
            for fault in timeline.screen.faults(timeline.history):  # here, as the audit's cut data may lack anything
                raise InputError(fault)
            self._timeline = timing, timeline
        if config.portfolio.impact and (unreadable := self._dataset[1].volume_fault):
            raise InputError(f"portfolio.impact needs volume. {unreadable}")
        return self._timeline[1]

    def backtest(self, config: Config, strategy: LoadedStrategy, with_regimes: bool = True) -> Backtest:
        timeline = self.timeline(config)
        policy_of(config.portfolio, timeline)  # a setting that the data cannot support is refused before the work
        walk = walk_forward(strategy, timeline, config, self.workers)
        regimes = walk_regimes(timeline, walk.dates, strategy.context, self.workers) if with_regimes else None
        return Backtest(config, timeline, walk, regimes)


@contextmanager
def open_session(
    dataset: Dataset | None, jobs: int | None, cache: bool, scheduler: str | None = None
) -> Iterator[Session]:
    with kept_within_limit(), Workers(jobs, scheduler) as workers:
        yield Session(dataset, workers, cache)


def read_dataset(config: Config) -> Dataset:
    if config.data == DEMO:
        return simulate_market(**config.demo.model_dump())
    if not Path(config.data).exists():
        raise InputError(
            f"There is no dataset at {config.data}. `backtester fetch sp500` builds one in data/sp500; "
            "or name your own folder with --data, or try --data demo."
        )
    return Dataset.read(config.data)
