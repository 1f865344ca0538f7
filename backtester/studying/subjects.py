"""The signals of a study, scored on one timeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from backtester.backtesting.terms import ranking_of
from backtester.config import Config
from backtester.errors import InputError
from backtester.evaluation.panel import Panel
from backtester.runtime.workers import Workers
from backtester.scoring.built_in import BUILT_IN
from backtester.scoring.decision import Walk
from backtester.scoring.loaded import LoadedStrategy
from backtester.scoring.timeline import Timeline
from backtester.scoring.walk_forward import score_together, walk_forward
from backtester.studying.books import Sorted, Sorts

SHARED_KEYS = ("data", "demo", "end", "holdout", "project", "rebalance", "universe", "lag_days", "max_age_days")
COST_KEYS = ("cost_bps", "borrow_bps", "impact", "capital")


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    config: Config
    strategy: LoadedStrategy
    optional: bool = False  # whether to go on without it, if the data cannot support it

    @property
    def shares_snapshots(self) -> bool:
        """Only built-in rules do: a user's own may write in a snapshot's tables."""
        return type(self.strategy.template).__module__.startswith(BUILT_IN) and not self.strategy.learns

    def is_same(self, other: "Subject") -> bool:
        """Whether they are one built-in rule, under one name and with the same settings."""
        ours, theirs = ((each.name, each.strategy.use, each.strategy.settings) for each in (self, other))
        return self.shares_snapshots and other.shares_snapshots and ours == theirs


@dataclass(frozen=True, eq=False)
class Scored:
    """A subject's scores on a panel's dates."""

    subject: Subject
    walk: Walk
    panel: Panel

    @cached_property
    def scores(self) -> np.ndarray:
        return self.panel.scores(self.walk.decisions)

    @cached_property
    def active(self) -> np.ndarray:
        """Whether it has scores, by decision."""
        return ~np.isnan(self.scores).all(axis=1)

    @cached_property
    def sorts(self) -> Sorts:
        """On the dates that have a company for each side of a spread."""
        dates = set(self.panel.dates[(~np.isnan(self.scores)).sum(axis=1) >= 2])
        return {
            each.date: Sorted(ranking_of(each, self.panel.timeline), each.scores.to_numpy())
            for each in self.walk.decisions
            if each.date in dates
        }


def require_one_setting(subjects: Sequence[Subject]) -> None:
    """Signals are compared on the same companies, days and costs."""

    def terms(config: Config) -> dict[str, object]:
        costs = {f"portfolio.{key}": getattr(config.portfolio, key) for key in COST_KEYS}
        return {key: getattr(config, key) for key in SHARED_KEYS} | costs

    first, wanted = subjects[0], terms(subjects[0].config)
    for other in subjects[1:]:
        for key, value in terms(other.config).items():
            if value != wanted[key]:
                raise InputError(
                    f"Signals are studied on one footing, but {key} is {wanted[key]} for {first.name} and {value} for "
                    f"{other.name}. Give them one value with {'--data' if key == 'data' else '--set'}."
                )


def walk_subjects(
    subjects: Sequence[Subject], timeline: Timeline, workers: Workers, only: pd.DatetimeIndex | None = None
) -> tuple[dict[Subject, Walk], dict[str, str]]:
    """Each one's walk, and by name why an optional one has none. With `only`, built-in rules score just those dates."""
    outcomes: dict[Subject, Walk | InputError] = {}
    rules: dict[Subject, pd.DatetimeIndex] = {}
    for subject in subjects:
        try:
            if subject.shares_snapshots:
                rules[subject] = _dates(subject, timeline, only)
            else:
                outcomes[subject] = walk_forward(subject.strategy, timeline, subject.config, workers)
        except InputError as error:
            outcomes[subject] = error
    together = score_together([(each.strategy, dates) for each, dates in rules.items()], timeline, workers)
    outcomes |= dict(zip(rules, together, strict=True))

    walks, skipped = {}, {}
    for subject in subjects:
        if isinstance(outcome := outcomes[subject], Walk):
            walks[subject] = outcome
        elif subject.optional:
            skipped[subject.name] = str(outcome).partition("\n")[0]
        else:
            raise outcome
    return walks, skipped


def _dates(subject: Subject, timeline: Timeline, only: pd.DatetimeIndex | None) -> pd.DatetimeIndex:
    history_days = subject.strategy.history_days()
    if only is None and subject.optional:  # it joins once it has the history, where `start` would refuse it
        only = timeline.candidates(subject.config, 0)
    if only is None:
        return timeline.candidates(subject.config, history_days)
    return only.intersection(timeline.with_history(history_days))
