"""Recording tries, and judging one of them as the best of its project's."""

import hashlib
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from math import nan

import pandas as pd

from backtester.backtesting.provenance import Provenance
from backtester.evaluation.inference import Estimate
from backtester.evaluation.search import Standing, judgement, survives
from backtester.logbook.database import UnusableLog, location, now, project_or_folder, transaction
from backtester.logbook.survival import p_of_best, trace_of
from backtester.scoring.source import hash_of


@dataclass(frozen=True)
class Try:
    kind: str  # "run", "sweep" or "signal"
    name: str
    config: str  # resolved, as TOML
    source: dict[str, bytes]
    provenance: Provenance
    start: date
    end: date
    ics: pd.Series  # rank ICs by decision date
    cagr: float = nan
    sharpe: float = nan

    @cached_property
    def ic(self) -> Estimate:
        return Estimate.of(self.ics)

    @cached_property
    def source_hash(self) -> str:
        return hash_of(self.source)

    @cached_property
    def key(self) -> str:
        """Equal for an exact repeat, which a run of a sweep's trial is.

        The figures count, since a strategy may read a global or a file that neither its config nor its source shows.
        """
        figures = [f"{figure:.6g}" for figure in (self.ic.mean, self.cagr)]
        parts = (self.kind == "signal", self.config, self.source_hash, self.provenance.data_hash, *figures)
        return hashlib.sha256(repr(parts).encode()).hexdigest()


def record(tries: Sequence[Try], project: str | None, claims_skill: bool = False, best: int = 0) -> Standing | None:
    """Log those on real data, in order, and judge `tries[best]`. None if that one is simulated, or the log is off."""
    if location() is None or not (real := [each for each in tries if not each.provenance.simulated]):
        return None
    judged, rows = tries[best], [_row(each) for each in real]
    try:
        with transaction(write=True) as log:
            project = project_or_folder(project)
            new = {each.key for each, row in zip(real, rows, strict=True) if _add(log, project, each, row)}
            if judged.provenance.simulated:
                return None
            entry = log.execute("SELECT id, number FROM tries WHERE project = ? AND key = ?", (project, judged.key))
            identity, number = entry.fetchone()
            traces = [trace for (trace,) in log.execute("SELECT trace FROM tries WHERE project = ?", (project,))]
    except UnusableLog as error:
        return Standing(text=f"This try was not counted. {error}")

    p_value = p_of_best(judged.ic.p_value, traces)
    overturns = claims_skill and not survives(judged.ic, p_value)
    measure = "t" if judged.kind == "signal" else "Sharpe ratio"
    subject = "This" if len(real) == 1 else f"The one with the highest {measure}, {judged.name},"
    sentences = [
        *["The search overturns the verdict below."] * overturns,
        f"{subject} {'is' if judged.key in new else 'repeats'} try {number:,} of {len(traces):,} in project {project} "
        f"(log id {identity}).",
        judgement(judged.ic, len(traces), p_value),
    ]
    return Standing(
        text=" ".join(sentences),
        id=identity,
        project=project,
        number=number,
        tries=len(traces),
        p_value=p_value,
        overturns=overturns,
    )


def _row(one: Try) -> dict[str, object]:
    return {
        "key": one.key,
        "time": now(),
        "kind": one.kind,
        "name": one.name,
        "start": str(one.start),
        "end": str(one.end),
        "rank_ic": one.ic.mean,
        "rank_ic_t": one.ic.t,
        "p_value": one.ic.p_value,
        "cagr": one.cagr,
        "sharpe": one.sharpe,
        "trace": trace_of(one.ics),
        "data": one.provenance.data,
        "data_hash": one.provenance.data_hash,
        "source_hash": one.source_hash,
        "config": one.config,
        "provenance": one.provenance.with_source(one.source).model_dump_json(),
    }


def _add(log: sqlite3.Connection, project: str, one: Try, row: dict[str, object]) -> bool:
    """Whether it is new."""
    if log.execute("SELECT 1 FROM tries WHERE project = ? AND key = ?", (project, one.key)).fetchone():
        return False
    (last,) = log.execute("SELECT max(number) FROM tries WHERE project = ?", (project,)).fetchone()
    row = row | {"project": project, "number": (last or 0) + 1}
    log.execute(f"INSERT INTO tries ({', '.join(row)}) VALUES ({', '.join(f':{name}' for name in row)})", row)
    files = [(one.source_hash, *file) for file in one.source.items()]
    log.executemany("INSERT OR IGNORE INTO sources VALUES (?, ?, ?)", files)
    return True
