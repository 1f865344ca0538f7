"""The leak audit."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backtester.api.request import Data, Request, Source
from backtester.auditing.checks import Check, run_checks
from backtester.auditing.opened_files import noting_files
from backtester.backtesting.session import open_session
from backtester.evaluation.notes import holdout_notes
from backtester.output import save_files
from backtester.scoring.loading import UNSAVED_TABLE
from backtester.wording import listed

NAMED_FILES = 10


@dataclass(frozen=True, repr=False)
class Audit:
    name: str
    data: str
    simulated: bool
    checks: list[Check]
    unvouched: list[str]  # the table of scores, or the files that the strategy opened
    notes: list[str]

    @property
    def findings(self) -> list[str]:
        return [finding for check in self.checks for finding in check.findings]

    @property
    def passed(self) -> bool:
        return not self.findings

    def __repr__(self) -> str:
        lines = [f"Audit of {self.name} on {self.data}{' (simulated data)' * self.simulated}", *self.notes, ""]
        for check in self.checks:
            status = "FAILED" if check.findings else "skipped" if check.skipped else "passed"
            lines += [f"{status:8}{check.name}{f': {check.skipped}' * bool(check.skipped)}"]
            lines += [f"{'':10}{finding}" for finding in check.findings]
        lines.append("")
        if count := len(self.findings):
            lines.append(f"{count} finding{'s' * (count > 1)}.")
        if self.unvouched:
            names = listed(self.unvouched, NAMED_FILES)
            lines.append(
                f"The audit cannot vouch for {names}: it cannot tell when anything outside the dataset became known."
            )
        return "\n".join(lines if count or self.unvouched else [*lines, "No leak found."])

    def save(self, folder: str | Path) -> Path:
        return save_files(folder, {"audit.txt": f"{self!r}\n"}, "audit")


def audit(
    config: Source = "demo",
    data: Data = None,
    *,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cache: bool = True,
    **changes: Any,
) -> Audit:
    """Look for leaks. The arguments are those of `run`; the probes take only clusterings from the cache."""
    from joblib import cpu_count

    request = Request.of(config, data, settings, changes)
    checked = request.config()
    files: set[str] = set()
    with open_session(request.dataset, jobs, cache) as session:
        with noting_files(files):
            strategy = session.strategy(checked)
        dataset = session.timeline(checked).dataset  # read here, so that its files are not taken for the strategy's
        with noting_files(files):
            done = session.backtest(checked, strategy)
    checks, probed_files = run_checks(done, strategy, jobs or cpu_count())
    unvouched = sorted(files | probed_files)
    if strategy.table:
        unvouched = ["the table of scores" if strategy.use == UNSAVED_TABLE else strategy.use]
    return Audit(request.name, dataset.name, dataset.simulated, checks, unvouched, holdout_notes(checked))
