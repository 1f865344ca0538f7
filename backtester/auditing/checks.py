"""The leak audit: the same decisions, made again under changes that should not matter."""

import os
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pickle import PicklingError
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from backtester.accounting.overlay import walk_regimes
from backtester.accounting.replay import replay
from backtester.auditing.altered_future import cut_off, scrambled
from backtester.auditing.plausibility import too_good_to_be_true
from backtester.backtesting.backtest import Backtest
from backtester.config import Config
from backtester.data.dataset import Dataset
from backtester.errors import InputError
from backtester.progress import track
from backtester.runtime.cache import Cache
from backtester.runtime.workers import Workers, end_with_parent
from backtester.scoring.loading import LoadedStrategy
from backtester.scoring.timeline import Timeline
from backtester.scoring.walk_forward import score_dates

PROBED_DECISIONS = 3
REPLAY_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Check:
    name: str
    findings: list[str]
    skipped: str = ""  # why it could not be made


class _Probe(NamedTuple):
    dates: pd.DatetimeIndex  # in the order visited
    future: Literal["intact", "cut off", "scrambled"] = "intact"


class _Answer(NamedTuple):
    scores: dict[pd.Timestamp, pd.Series]
    regimes: pd.Series | None = None
    error: str = ""


def run_checks(backtest: Backtest, strategy: LoadedStrategy, jobs: int) -> list[Check]:
    scored = [decision.date for decision in backtest.walk.decisions if len(decision.scores)]
    # The last decision has the least future to leak.
    places = np.linspace(0, max(len(scored) - 2, 0), PROBED_DECISIONS).astype(int)
    dates = pd.DatetimeIndex(scored)[np.unique(places)]
    tampered = [_Probe(dates[[n]], future) for n in range(len(dates)) for future in ("cut off", "scrambled")]
    probes = [_Probe(dates), _Probe(dates), _Probe(dates[::-1]), *tampered]
    uncached = replace(strategy, context=replace(strategy.context, cache=Cache(enabled=False)), keep_state=True)

    def ask(number: int) -> _Answer:
        return _in_fresh_process(number, backtest.timeline.dataset, backtest.config, uncached, probes[number])

    with ThreadPoolExecutor(jobs) as threads:
        first, again, backwards, *others = track(threads.map(ask, range(len(probes))), "Auditing", len(probes))
    if first.error:
        raise InputError(first.error)

    run = _Answer({each.date: each.scores for each in backtest.walk.decisions if each.date in dates})
    repeatable = Check("repeatable", _moved(first, again, "between two runs. Seed random draws with self.context.seed"))
    order = _moved(first, backwards, "with the order in which dates are visited. Keep no state between dates")
    order = order or _moved(
        first, run, "from the backtest's, which visited other dates too. Keep no state between dates"
    )
    future = [
        finding
        for probe, answer in zip(tampered, others, strict=True)
        for finding in _moved(first, answer, f"when later data are {probe.future}")
    ]
    unsteady = "the scores are not repeatable" if repeatable.findings else ""
    unordered = unsteady or ("the scores depend on the order of dates" if order else "")
    return [
        repeatable,
        Check("independent of date order", [] if unsteady else order, unsteady),
        Check("blind to the future", [] if unordered else future, unordered),
        _check_regimes(backtest, tampered, others),
        Check("plausible", list(too_good_to_be_true(backtest))),
        Check("replays in vectorbt", _replay_gaps(backtest)),
    ]


def _in_fresh_process(
    number: int, dataset: Dataset, config: Config, strategy: LoadedStrategy, probe: _Probe
) -> _Answer:
    from joblib.externals.loky import ProcessPoolExecutor

    environment = {"PYTHONHASHSEED": str(number + 1)}  # exposes a reliance on the order of a set
    with ProcessPoolExecutor(1, env=environment, initializer=end_with_parent, initargs=(os.getpid(),)) as process:
        try:
            return process.submit(_answer, dataset, config, strategy, probe).result()
        except (PicklingError, BrokenExecutor) as error:
            raise InputError(
                f"{strategy.name} could not be run in a fresh process ({error}) Put it in a .py file, and audit that."
            ) from error


def _answer(dataset: Dataset, config: Config, strategy: LoadedStrategy, probe: _Probe) -> _Answer:
    date, workers, regimes = probe.dates[0], Workers(jobs=1, quiet=True), None
    if probe.future != "intact":
        dataset = cut_off(dataset, date) if probe.future == "cut off" else scrambled(dataset, date, config.seed)
    timeline = Timeline(dataset, config)
    if probe.future != "intact":
        year = timeline.decisions[timeline.decisions <= date][-4:]
        regimes = walk_regimes(timeline, year, strategy.context, workers)
    try:
        walk = score_dates(strategy, timeline, probe.dates, workers)
    except InputError as error:
        return _Answer(dict.fromkeys(probe.dates, pd.Series()), regimes, str(error))
    return _Answer({decision.date: decision.scores for decision in walk.decisions}, regimes)


def _moved(expected: _Answer, found: _Answer, circumstance: str) -> list[str]:
    findings = []
    for date, scores in sorted(found.scores.items()):
        before, after = expected.scores[date].align(scores)
        moved = before.index[~np.isclose(before, after.astype(float), rtol=1e-9, atol=1e-12)]
        if len(moved):
            findings.append(
                f"{date:%Y-%m-%d}: {len(moved)} scores (first {moved[0]}) differ {circumstance}. {found.error}".strip()
            )
    return findings


def _check_regimes(backtest: Backtest, probes: list[_Probe], answers: list[_Answer]) -> Check:
    name = "regimes blind to the future"
    if backtest.regimes is None:
        return Check(name, [], "the dataset has no nasdaq")
    findings = []
    for probe, answer in zip(probes, answers, strict=True):
        if answer.regimes is not None:
            expected, found = backtest.regimes[: probe.dates[0]].align(answer.regimes, join="inner")
            if not expected.equals(found):
                findings.append(f"Regimes up to {probe.dates[0]:%Y-%m-%d} differ when later data are {probe.future}.")
    return Check(name, findings)


def _replay_gaps(backtest: Backtest) -> list[str]:
    findings = []
    for name in ("strategy", "overlay"):
        if book := backtest.books.get(name):
            portfolio = replay(book.trades(), book.timeline.valuation, book.equity.index[0], backtest.config.portfolio)
            gap = (portfolio.value() - book.equity).abs() / book.equity.clip(lower=1e-3 * book.equity.iloc[0])
            if not (gap <= REPLAY_TOLERANCE).all():
                findings.append(
                    f"vectorbt values the {name} {gap.max():.1e} away from the ledger, on {gap.idxmax():%Y-%m-%d}."
                )
    return findings
