"""How alike signals are, and which known ones each is to be judged beyond."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from backtester.evaluation.panel import Panel, centred_ranks
from backtester.runtime.workers import Workers
from backtester.studying.subjects import Scored, Subject, walk_subjects

NEAREST = 3
SAMPLE_DATES = 12  # enough to tell which are near, at a small part of the cost of scoring the library throughout


def correlations(scores: Sequence[np.ndarray]) -> np.ndarray:
    """Signals x signals: the mean over decisions of the correlation of ranks, among the companies that have both."""
    total, count = np.zeros((2, len(scores), len(scores)))
    for rows in zip(*scores, strict=True):
        ranks = centred_ranks(np.array(rows))
        known, ranks = (~np.isnan(ranks)).astype(float), np.nan_to_num(ranks)
        pairs, sums = known @ known.T, ranks @ known.T
        spread = pairs * (ranks**2 @ known.T) - sums**2
        usable = (pairs >= 3) & (spread > 1e-9) & (spread.T > 1e-9)
        scale = np.sqrt(np.where(usable, spread * spread.T, np.inf))
        total += (pairs * (ranks @ ranks.T) - sums * sums.T) / scale
        count += usable
    return total / np.where(count > 0, count, np.nan)


def named(
    studied: Sequence[Scored], known: Sequence[Subject], panel: Panel, workers: Workers
) -> dict[Scored, list[Scored]]:
    """For each, all of `known` but itself."""
    scored = _scored(known, studied, panel, workers, panel.dates)
    return {each: [other for other in scored.values() if other is not each] for each in studied}


def nearest(
    studied: Sequence[Scored], library: Sequence[Subject], panel: Panel, workers: Workers
) -> dict[Scored, list[Scored]]:
    """For each, the three of `library` with the largest correlation in size, of those that the data support."""
    rows = _sample(studied[0])
    unseen = [each for each in studied if not each.active[rows].any()]
    rows = np.unique(np.concatenate([rows, *(_sample(each) for each in unseen)]))
    sampled = _scored(library, studied, panel, workers, panel.dates[rows])
    alike = correlations([each.scores[rows] for each in (*studied, *sampled.values())])[: len(studied), len(studied) :]
    chosen = {}
    for each, row in zip(studied, alike, strict=True):
        sizes = pd.Series(np.abs(row), list(sampled))[[other is not each for other in sampled.values()]]
        chosen[each] = list(sizes.dropna().nlargest(NEAREST).index)
    wanted = [subject for subject in sampled if any(subject in near for near in chosen.values())]
    scored = _scored(wanted, studied, panel, workers, panel.dates)
    return {each: [scored[subject] for subject in near if subject in scored] for each, near in chosen.items()}


def _sample(signal: Scored) -> np.ndarray:
    rows = np.flatnonzero(signal.active)
    return rows[np.linspace(0, len(rows) - 1, SAMPLE_DATES).astype(int)]


def _scored(
    known: Sequence[Subject], studied: Sequence[Scored], panel: Panel, workers: Workers, dates: pd.DatetimeIndex
) -> dict[Subject, Scored]:
    """Those that are under study have their scores already. The others take the study's timing."""
    found = {subject: each for subject in known for each in studied if each.subject.is_same(subject)}
    config = studied[0].subject.config.model_copy(update={"start": None})
    missing = {replace(subject, config=config): subject for subject in known if subject not in found}
    walks, _ = walk_subjects(list(missing), panel.timeline, workers, only=dates)
    found |= {missing[subject]: Scored(subject, walk, panel) for subject, walk in walks.items()}
    return {subject: found[subject] for subject in known if subject in found}
