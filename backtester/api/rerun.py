"""A saved run made again, from its own source and config."""

import math
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from backtester.api.request import Data, Request
from backtester.api.result import Result
from backtester.api.run import result_of
from backtester.backtesting.provenance import Provenance
from backtester.data.dataset import Dataset
from backtester.logbook.entries import entry
from backtester.scoring.source import restored

WORDING = [f"verdict.{part}" for part in ("text", "sentence", "alarms", "evidence", "caveats")]
NOT_FIGURES = ("provenance", "search", "data.name", "data.benchmark_name", *WORDING)
TOLERANCE = 1e-9  # another processor may add in another order
SHOWN = 5


@dataclass(frozen=True)
class Original:
    """What was kept of a run."""

    name: str
    config: str  # resolved, as TOML
    source: dict[str, bytes]
    provenance: Provenance
    figures: dict[str, Any]  # nested as in metrics.json; only those that it has are compared
    changes: dict[str, Any] = field(default_factory=dict)  # to the config


class Difference(NamedTuple):
    figure: str  # its dotted key in metrics.json
    before: object
    now: object


@dataclass(frozen=True, repr=False)
class Rerun:
    """The new `result`, the figures in which it differs, and which of "data", "code" and "versions" `changed`."""

    result: Result
    differences: list[Difference]
    changed: dict[str, str]
    notes: list[str]

    @property
    def matches(self) -> bool:
        return not self.differences

    def __repr__(self) -> str:
        changes = [f"Changed {what}: {how}." for what, how in self.changed.items()]
        if self.matches:
            return "\n".join([f"{self.result.name}: the figures match.", *changes, *self.notes])
        count = len(self.differences)
        lines = [f"{self.result.name}: the figures do not match. {count:,} differ{'s' * (count == 1)}."]
        lines += [f"  {figure}: was {before}, is {now}" for figure, before, now in self.differences[:SHOWN]]
        unexplained = (
            "No change of data, code or library versions is on record. The strategy may read a file or the clock, "
            "draw numbers without a seed, import code from outside its folder, or read a global that its script "
            "changed after the first backtest (make that a setting); or backtester itself was edited."
        )
        return "\n".join([*lines, *(changes or [unexplained]), *self.notes])


def rerun(saved: str | Path | int | Result, data: Data = None, *, jobs: int | None = None, cache: bool = True) -> Rerun:
    """Run a result's saved source and config again, and compare the figures. This executes the code that it holds.

    saved: the folder that `run` wrote, an id in the log, or a `Result`. Nothing is written to it.
    data: a dataset's folder or a `Dataset`, if the data have moved or were never a folder.
    Numbers match if they agree to one part in a billion.
    """
    if isinstance(saved, Integral) or (isinstance(saved, str) and saved.isdecimal()):
        return repeat(_logged(int(saved)), data, jobs, cache)
    result = saved if isinstance(saved, Result) else Result.load(str(saved))
    figures = result.figures.model_dump(mode="json", exclude_unset=True)  # an older result lacks some
    original = Original(result.name, result.config, result.source, result.figures.provenance, figures)
    return repeat(original, result.dataset if data is None else data, jobs, cache)


def _logged(identity: int) -> Original:
    row, source = entry(identity)
    figures = {"signal": {"rank_ic": row["rank_ic"]}}
    if row["kind"] != "signal":
        figures["strategy"] = {"cagr": row["cagr"], "sharpe": row["sharpe"]}
    provenance = Provenance.model_validate_json(row["provenance"])
    # Trials of one sweep, and signals of one study, may have begun later than each would alone.
    changes = {} if row["kind"] == "run" else {"start": row["start"]}
    return Original(row["name"], row["config"], source, provenance, figures, changes)


def repeat(original: Original, data: Data, jobs: int | None, cache: bool) -> Rerun:
    settings = tomllib.loads(original.config)
    use = settings["strategy"]["use"]
    request = replace(Request.of(settings, data, None, original.changes), name=original.name)
    request.settings["strategy"]["use"] = restored(use, original.source)
    result = result_of(request, request.config(), jobs, cache)
    sourceless = f"This result holds no source, so it was run with {use} as it is today, which may have changed."
    notes = [] if original.source else [sourceless]
    changed = dict(_changes(original.provenance, result.figures.provenance, result.dataset))
    return Rerun(result, list(_differences(original.figures, result.metrics, "")), changed, notes)


def _differences(before: object, now: object, key: str) -> Iterator[Difference]:
    if key in NOT_FIGURES:
        return
    if isinstance(before, Mapping) and isinstance(now, Mapping):
        for name, value in before.items():
            yield from _differences(value, now.get(name), f"{key}.{name}" if key else name)
    elif isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        for number, pair in enumerate(zip(before, now, strict=True)):
            yield from _differences(*pair, f"{key}.{number}")
    elif isinstance(before, float) and isinstance(now, float):
        if not math.isclose(before, now, rel_tol=TOLERANCE, abs_tol=1e-12):
            yield Difference(key, before, now)
    elif before != now:
        yield Difference(key, before, now)


def _changes(before: Provenance, now: Provenance, dataset: Dataset | None) -> Iterator[tuple[str, str]]:
    if not (dataset and dataset.holds(before.data_hash)):
        yield "data", f"the hash was {before.data_hash}, and is {now.data_hash}"
    if before.source_hash not in (None, now.source_hash):
        yield "code", f"the hash of the source or scores was {before.source_hash}, and is {now.source_hash}"
    moved = [
        f"{name} was {version}, and is {now.versions.get(name)}"
        for name, version in before.versions.items()
        if version != now.versions.get(name)
    ]
    if moved:
        yield "versions", "; ".join(moved)
