"""The leak audit: the same decisions, made again under changes that should not matter."""

import copy
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from backtester.accounting.replay import replay, why_no_replay
from backtester.auditing.plausibility import too_good_to_be_true
from backtester.auditing.probes import Outcome, Probe, run_in_fresh_process
from backtester.backtesting.backtest import Backtest
from backtester.errors import InputError
from backtester.progress import track
from backtester.scoring.loaded import LoadedStrategy
from backtester.scoring.walk_key import asks_for_cache

PROBED_DECISIONS = 3
REPLAY_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Check:
    name: str
    findings: list[str]
    skipped: str = ""  # why it could not be made


def run_checks(backtest: Backtest, strategy: LoadedStrategy, jobs: int) -> tuple[list[Check], set[str]]:
    """Every check of the audit, with at most `jobs` probes at a time, and the files that the strategy opened."""
    scored = [decision.date for decision in backtest.walk.decisions if len(decision.scores)]
    # The last decision has the least future to leak.
    places = np.linspace(0, max(len(scored) - 2, 0), PROBED_DECISIONS).astype(int)
    dates = pd.DatetimeIndex(scored)[np.unique(places)]
    run = Outcome({each.date: each.scores for each in backtest.walk.decisions if each.date in dates}, {}, {}, set())
    altered = [Probe(dates, "cut off"), Probe(dates, "scrambled")]
    dataset = copy.copy(backtest.timeline.dataset)  # it is pickled while this thread goes on using the original

    def run_probe(number: int, probe: Probe) -> Outcome:
        return run_in_fresh_process(number, dataset, backtest.config, replace(strategy, probed=True), probe)

    with ThreadPoolExecutor(jobs) as threads:
        running = threads.map(run_probe, (2, 3, 4), [*altered, Probe(dates[::-1])])
        whole_run = [
            Check("plausible", list(too_good_to_be_true(backtest))),
            Check("replays in vectorbt", [] if why_no_replay() else _replay_gaps(backtest), why_no_replay()),
        ]
        *others, backwards = track(running, "Auditing", 3)
        # Where three fresh processes agree with the backtest, it is repeatable. Else two plain runs tell the cause.
        first = again = run
        if any(_moved(run, outcome, "") for outcome in (*others, backwards)):
            first, again = track(threads.map(run_probe, (0, 1), [Probe(dates)] * 2), "Finding the cause", 2)
    for error in first.errors.values():
        raise InputError(error)

    repeatable = Check("repeatable", _moved(first, again, "between two runs. Seed random draws with self.context.seed"))
    order = _moved(first, backwards, "with the order in which dates are visited. Keep no state between dates")
    cause = "which visited other dates too. Keep no state between dates"
    if asks_for_cache(strategy):
        cause = "which may be stale. Remove cache_scores = True if it reads a file, and keep no state between dates"
    order = order or _moved(first, run, f"from the backtest's, {cause}")
    future = [
        finding
        for probe, outcome in zip(altered, others, strict=True)
        for finding in _moved(first, outcome, f"when later data are {probe.future}")
    ]
    unsteady = "the scores are not repeatable" if repeatable.findings else ""
    unordered = unsteady or ("the scores depend on the order of dates" if order else "")
    checks = [
        repeatable,
        Check("independent of date order", [] if unsteady else order, unsteady),
        Check("blind to the future", [] if unordered else future, unordered),
        _check_regimes(backtest, altered, others),
        *whole_run,
    ]
    return checks, {file for outcome in (first, backwards, *others) for file in outcome.files}


def _moved(expected: Outcome, found: Outcome, circumstance: str) -> list[str]:
    findings = []
    for date, scores in sorted(found.scores.items()):
        before, after = expected.scores[date].align(scores)
        moved = before.index[~np.isclose(before, after.astype(float), rtol=1e-9, atol=1e-12)]
        if len(moved):
            error = found.errors.get(date, "")
            findings.append(
                f"{date:%Y-%m-%d}: {len(moved)} scores (first {moved[0]}) differ {circumstance}. {error}".strip()
            )
    return findings


def _check_regimes(backtest: Backtest, probes: list[Probe], outcomes: list[Outcome]) -> Check:
    name = "regimes blind to the future"
    if backtest.regimes is None:
        return Check(name, [], "the dataset has no nasdaq")
    findings = []
    for probe, outcome in zip(probes, outcomes, strict=True):
        for date, regimes in outcome.regimes.items():
            expected, found = backtest.regimes[:date].align(regimes, join="inner")
            if not expected.equals(found):
                findings.append(f"Regimes up to {date:%Y-%m-%d} differ when later data are {probe.future}.")
    return Check(name, findings)


def _replay_gaps(backtest: Backtest) -> list[str]:
    findings = []
    for name in ("strategy", "overlay"):
        if book := backtest.books.get(name):
            portfolio = replay(book.trades(), book.account, book.equity.index[0])
            gap = (portfolio.value() - book.equity).abs() / book.equity.clip(lower=1e-3 * book.equity.iloc[0])
            gap = gap[book.equity > 0]  # vectorbt closes no account
            if not (gap <= REPLAY_TOLERANCE).all():
                findings.append(
                    f"vectorbt values the {name} {gap.max():.1e} away from the ledger, on {gap.idxmax():%Y-%m-%d}."
                )
    return findings
