"""Finished runs side by side."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from backtester.api.page import Reported
from backtester.api.result import Result
from backtester.errors import InputError
from backtester.evaluation.comparison import ComparisonMetrics
from backtester.evaluation.performance import performance
from backtester.evaluation.signal import RankICs
from backtester.report.compare import comparison_report, comparison_summary

MAX_RUNS = 40
Run = Result | str | Path


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Reported):
    kind = "compare"

    table: pd.DataFrame  # a row for each run, then the first one's baselines
    equity: pd.DataFrame
    figures: ComparisonMetrics

    @property
    def simulated(self) -> bool:
        return self.figures.simulated

    def __repr__(self) -> str:
        return comparison_summary(self.table, self.figures)

    def report(self) -> str:
        return comparison_report(self.table, self.equity, self.figures)

    def files(self) -> dict[str, Any]:
        return {"compare.csv": self.table, "equity.csv": self.equity}


def compare(*runs: Run | Iterable[Run] | Mapping[str, Run]) -> Comparison:
    """Measure runs again over the days that they share. Give results, their folders, or a mapping from names."""
    results = _named(runs)
    curves = {name: result.equity.set_index("date") for name, result in results.items()}
    equity = pd.concat({name: curve["strategy"] for name, curve in curves.items()}, axis=1, join="inner")
    if len(equity) < 2:
        spans = "; ".join(f"{name}: {r.figures.start} to {r.figures.end}" for name, r in results.items())
        raise InputError(f"The runs have no dates in common ({spans}). Run them again over one period.")
    first = next(iter(results))
    equity = equity.join(curves[first].filter(["equal_weight", "baseline", "benchmark"]))
    equity = equity / equity.iloc[0] * curves[first]["strategy"].iloc[0]

    rows = []
    for name, values in equity.items():
        result = results.get(name, results[first])
        rate = pd.Series(result.details.daily_rate, result.equity["date"].iloc[1:])[equity.index[1:]]
        row: dict[str, Any] = {"run": name, **dict(performance(values, rate.to_numpy()))}
        if name in results:
            dates = result.decisions["date"]
            shared = result.decisions[(dates >= equity.index[0]) & (dates.shift(-1) <= equity.index[-1])]
            row |= dict(RankICs.of(shared)) | {"verdict_on_whole_run": result.figures.verdict.headline}
        rows.append(row)
    figures = ComparisonMetrics(
        start=equity.index[0].date(),
        end=equity.index[-1].date(),
        runs={name: result.figures.provenance for name, result in results.items()},
        benchmark_name=results[first].figures.data.benchmark_name,
        alarms=[f"{name}: {alarm}" for name, result in results.items() for alarm in _alarms(result)],
        same_data=len({result.figures.provenance.data_hash.partition("-")[0] for result in results.values()}) == 1,
        simulated=any(result.figures.data.simulated for result in results.values()),
    )
    return Comparison(pd.DataFrame(rows), equity.reset_index(), figures)


def _alarms(result: Result) -> list[str]:
    """A headline in a table must not stand without what overturns it."""
    verdict, search = result.figures.verdict, result.figures.search
    return [*verdict.alarms, *([search.text] if search and search.overturns else [])]


def _named(runs: tuple[Any, ...]) -> dict[str, Result]:
    given: list[tuple[str | None, Run]] = []
    for item in runs:
        if isinstance(item, Mapping):
            given += item.items()
        else:
            given += [(None, run) for run in ([item] if isinstance(item, Run) else item)]
    if not 2 <= len(given) <= MAX_RUNS:
        raise InputError(f"compare takes from 2 to {MAX_RUNS} runs; got {len(given)}.")
    results: dict[str, Result] = {}
    for label, run in given:
        name = label or (run.name if isinstance(run, Result) else Path(run).resolve().name)
        if name in (*results, "date", "equal_weight", "baseline", "benchmark"):
            name = f"{name} ({len(results) + 1})"
        results[name] = run if isinstance(run, Result) else Result.load(run)
    return results
