"""A probe: some decisions made again in a fresh process, perhaps on data whose future has been changed."""

import os
from concurrent.futures import BrokenExecutor
from pickle import PicklingError
from typing import Literal, NamedTuple

import pandas as pd

from backtester.auditing.altered_future import cut_off, scrambled
from backtester.config import Config
from backtester.data.dataset import Dataset
from backtester.errors import InputError
from backtester.runtime.workers import Workers, end_with_parent
from backtester.scoring.loading import LoadedStrategy
from backtester.scoring.regimes import walk_regimes
from backtester.scoring.timeline import Timeline
from backtester.scoring.walk_forward import score_dates


class Probe(NamedTuple):
    dates: pd.DatetimeIndex  # in the order visited
    future: Literal["intact", "cut off", "scrambled"] = "intact"


class Outcome(NamedTuple):
    scores: dict[pd.Timestamp, pd.Series]
    regimes: pd.Series | None = None
    error: str = ""


def run_in_fresh_process(
    number: int, dataset: Dataset, config: Config, strategy: LoadedStrategy, probe: Probe
) -> Outcome:
    from joblib.externals.loky import ProcessPoolExecutor

    environment = {"PYTHONHASHSEED": str(number + 1)}  # exposes a reliance on the order of a set
    with ProcessPoolExecutor(1, env=environment, initializer=end_with_parent, initargs=(os.getpid(),)) as process:
        try:
            return process.submit(_run, dataset, config, strategy, probe).result()
        except (PicklingError, BrokenExecutor) as error:
            raise InputError(
                f"{strategy.name} could not be run in a fresh process ({error}) Put it in a .py file, and audit that."
            ) from error


def _run(dataset: Dataset, config: Config, strategy: LoadedStrategy, probe: Probe) -> Outcome:
    date, workers, regimes = probe.dates[0], Workers(jobs=1, quiet=True), None
    if probe.future != "intact":
        dataset = cut_off(dataset, date) if probe.future == "cut off" else scrambled(dataset, date, config.seed)
    timeline = Timeline(dataset, config)
    if probe.future != "intact":
        refits = timeline.schedule.quarter_days
        if len(year := refits[refits <= date][-4:]):
            regimes = walk_regimes(timeline, year, strategy.context, workers, until=date)
    try:
        walk = score_dates(strategy, timeline, probe.dates, workers)
    except InputError as error:
        return Outcome(dict.fromkeys(probe.dates, pd.Series()), regimes, str(error))
    return Outcome({decision.date: decision.scores for decision in walk.decisions}, regimes)
