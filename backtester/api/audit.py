"""The leak audit."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backtester.api.request import Data, Request, Source
from backtester.auditing.checks import Check, run_checks
from backtester.backtesting.session import open_session
from backtester.output import save_files


@dataclass(frozen=True, repr=False)
class Audit:
    name: str
    data: str
    simulated: bool
    checks: list[Check]

    @property
    def findings(self) -> list[str]:
        return [finding for check in self.checks for finding in check.findings]

    @property
    def passed(self) -> bool:
        return not self.findings

    def __repr__(self) -> str:
        lines = [f"Audit of {self.name} on {self.data}{' (simulated data)' * self.simulated}", ""]
        for check in self.checks:
            status = "FAILED" if check.findings else "skipped" if check.skipped else "passed"
            lines += [f"{status:8}{check.name}{f': {check.skipped}' * bool(check.skipped)}"]
            lines += [f"{'':10}{finding}" for finding in check.findings]
        count = len(self.findings)
        return "\n".join([*lines, "", f"{count} finding{'s' * (count > 1)}." if count else "No leak found."])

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
    """Look for leaks. The arguments are those of `run`; the probes never use the cache."""
    from joblib import cpu_count

    request = Request.of(config, data, settings, changes)
    checked = request.config()
    with open_session(request.dataset, jobs, cache) as session:
        strategy = session.strategy(checked)
        done = session.backtest(checked, strategy)
    dataset = done.timeline.dataset
    return Audit(request.name, dataset.name, dataset.simulated, run_checks(done, strategy, jobs or cpu_count()))
