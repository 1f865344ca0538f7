"""One config under many settings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from backtester.api.page import Reported
from backtester.api.request import Data, Request, Source
from backtester.backtesting.provenance import Provenance, resolved_config, resolved_configs
from backtester.backtesting.session import open_session
from backtester.errors import InputError
from backtester.logbook.tries import Try, record
from backtester.report.sweep import sweep_report, sweep_summary
from backtester.scoring.source import source_of
from backtester.sweeping.grid import grid
from backtester.sweeping.metrics import SweepMetrics, judge
from backtester.sweeping.search import Search


@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Reported):
    kind = "sweep"

    name: str
    config: str  # of the best trial, resolved, as TOML
    table: pd.DataFrame  # as sweep.csv
    figures: SweepMetrics

    @property
    def simulated(self) -> bool:
        return self.figures.provenance.simulated

    def __repr__(self) -> str:
        return sweep_summary(self.name, self.table, self.figures)

    def report(self) -> str:
        return sweep_report(self.name, self.config, self.table, self.figures)

    def files(self) -> dict[str, Any]:
        return {"sweep.csv": self.table}


def sweep(
    config: Source = "demo",
    vary: Mapping[str, Any] | None = None,
    *,
    seeds: int = 1,
    data: Data = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cache: bool = True,
    scheduler: str | None = None,
    **changes: Any,
) -> Sweep:
    """Run every combination of `vary`, as in `{"strategy.k": range(5, 16)}`, with `seeds` seeds each.

    `scheduler` is the address of a Dask scheduler to run on. The other arguments are those of `run`.
    """
    request = Request.of(config, data, settings, changes)
    if seeds < 1 or (seeds > 1 and "seed" in (vary or {})):
        raise InputError(f"seeds should be 1 or more, and 1 when seed itself is varied; got {seeds}.")
    first_seed = request.config().seed
    trials = grid(vary or {}, range(first_seed, first_seed + seeds))
    if "data" in trials.varied and request.dataset:
        raise InputError("data cannot vary while a Dataset is passed. Vary folders instead.")
    with open_session(request.dataset, jobs, cache, scheduler) as session:
        search = Search(session, trials, request.config)
        search.run()
        table, metrics, best = judge(search)
        place = [search.configs[number] is best for number in sorted(search.trials)].index(True)
        standing = record(list(_tries(request.name, search)), best.project, best=place)
        metrics = metrics.model_copy(update={"search": standing})
        return Sweep(request.name, resolved_config(best, session.strategy(best)), table, metrics)


def _tries(name: str, search: Search) -> Iterator[Try]:
    origins: dict[int, tuple[str, dict[str, bytes], Provenance]] = {}
    for numbers, (strategy, provenance) in search.origins.items():
        configs, source = resolved_configs([search.configs[n] for n in numbers], strategy), source_of(strategy)
        origins |= {number: (config, source, provenance) for number, config in zip(numbers, configs, strict=True)}
    for number, trial in sorted(search.trials.items()):
        title = " ".join([name, *(f"{key}={value}" for key, value in search.grid.trials[number].items())])
        days, ics = trial.values.index, trial.by_decision["rank_ic"]
        row = trial.row(days)
        yield Try("sweep", title, *origins[number], days[0].date(), days[-1].date(), ics, row["cagr"], row["sharpe"])
