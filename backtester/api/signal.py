"""Signals judged on their own, apart from any one portfolio."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from backtester.api.page import Reported
from backtester.api.request import Data, Request, Source
from backtester.backtesting.provenance import resolved_config
from backtester.backtesting.session import Session, open_session
from backtester.errors import InputError
from backtester.logbook.tries import Try, record
from backtester.report.signal import study_report, study_summary
from backtester.scoring.built_in import library_names
from backtester.scoring.source import source_of
from backtester.studying.figures import StudyMetrics
from backtester.studying.study import Findings, Study
from backtester.studying.subjects import Subject

LIBRARY = "library"
MAX_SIGNALS = 500


@dataclass(frozen=True, repr=False, eq=False)
class SignalStudy(Reported):
    kind = "signal"

    figures: StudyMetrics  # `figures.signals` has each signal's, by name
    ic: pd.DataFrame  # as ic.csv
    spreads: pd.DataFrame  # as spreads.csv
    configs: dict[str, str]  # each signal's, resolved, as TOML

    @cached_property
    def signals(self) -> pd.DataFrame:
        """As signals.csv."""
        return pd.DataFrame([{"signal": name, **each.row()} for name, each in self.figures.signals.items()])

    @property
    def simulated(self) -> bool:
        return self.figures.provenance.simulated

    def __repr__(self) -> str:
        return study_summary(self.figures)

    def report(self) -> str:
        return study_report(self.figures, self.ic, self.spreads, self.configs)

    def files(self) -> dict[str, Any]:
        return {"signals.csv": self.signals, "ic.csv": self.ic, "spreads.csv": self.spreads}


def signal(
    *configs: Source | list[Source],
    beyond: Source | list[Source] | None = None,
    data: Data = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cache: bool = True,
    **changes: Any,
) -> SignalStudy:
    """Study signals: their ICs, quantile spreads, and what they add to known ones. Monthly unless a config says.

    configs: each as for `run`, or "library" for all the published signals that the data support.
    beyond: the known signals to take out, as a list or "a,b"; by default each one's nearest three of the library.
    The other arguments are those of `run`, and apply to every config.
    """
    sources = _listed(configs)
    if not 1 <= len(sources) <= MAX_SIGNALS:
        raise InputError(f"signal takes from 1 to {MAX_SIGNALS} configs, as in signal('momentum'); got {len(sources)}.")
    if isinstance(beyond, str):
        beyond = [name.strip() for name in beyond.split(",") if name.strip()]
    requests = _requests(sources, data, settings, changes)
    known = _requests([LIBRARY] if beyond is None else _listed([beyond]), data, None, {})
    with open_session(requests[0][0].dataset, jobs, cache) as session:
        subjects = _subjects(session, requests)
        found = Study(session, subjects, _subjects(session, known), nearest=beyond is None).findings()
    studied = [each for each in subjects if each.name in found.metrics.signals]
    resolved = {each.name: resolved_config(each.config, each.strategy) for each in studied}
    claims = any(found.metrics.signals[name].rank_ic > 0 for name in found.metrics.discoveries)
    tries = [_as_try(each, resolved[each.name], found) for each in studied]
    best = list(resolved).index(next(iter(found.metrics.signals)))
    standing = record(tries, subjects[0].config.project, claims, best)
    return SignalStudy(found.metrics.model_copy(update={"search": standing}), found.ic, found.spreads, resolved)


def _as_try(subject: Subject, config: str, found: Findings) -> Try:
    figures, source = found.metrics.signals[subject.name], source_of(subject.strategy)
    ics = found.ic[found.ic["signal"] == subject.name].set_index("date")["rank_ic"]
    return Try("signal", subject.name, config, source, found.metrics.provenance, figures.start, figures.end, ics)


def _listed(given: Iterable[Any]) -> list[Source]:
    return [source for item in given for source in (item if isinstance(item, list | tuple) else [item])]


def _requests(
    sources: list[Source], data: Data, settings: Mapping[str, Any] | None, changes: Mapping[str, Any]
) -> list[tuple[Request, bool]]:
    """Each with whether it is optional. A name that is given twice is one signal."""
    names = [source for source in sources if isinstance(source, str | Path)]
    objects = [source for source in sources if not isinstance(source, str | Path)]
    library = [name for name in library_names() if name not in names] if LIBRARY in names else []
    asked = [*(name for name in dict.fromkeys(names) if name != LIBRARY), *objects]
    return [
        (Request.of(source, data, settings, changes), optional)
        for optional, group in ((False, asked), (True, library))
        for source in group
    ]


def _subjects(session: Session, requests: list[tuple[Request, bool]]) -> list[Subject]:
    subjects: dict[str, Subject] = {}
    for request, optional in requests:
        config = replace(request, settings={"rebalance": "monthly"} | request.settings).config()
        name = f"{request.name} ({len(subjects) + 1})" if request.name in subjects else request.name
        subjects[name] = Subject(name, config, session.strategy(config), optional)
    return list(subjects.values())
