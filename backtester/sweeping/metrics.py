"""What a finished search shows as a whole, over the days that all its trials share."""

import json
from datetime import date
from functools import reduce
from typing import Annotated, Any, TypeAlias

import numpy as np
import pandas as pd

from backtester.backtesting.provenance import Provenance
from backtester.config import Config
from backtester.data.spacing import year_length
from backtester.errors import InputError
from backtester.evaluation.luck import Luck, random_books, tested_book
from backtester.evaluation.notes import holdout_notes
from backtester.evaluation.performance import Performance, daily_returns, performance
from backtester.evaluation.search import Standing
from backtester.evaluation.statement import Statement
from backtester.output import plain
from backtester.record import OMITTED_IF_NONE, Figure, Record
from backtester.sweeping.overfitting import deflated_sharpe, overfitting_probability
from backtester.sweeping.search import Search
from backtester.sweeping.trials import Trial, column_of
from backtester.sweeping.verdict import SeedNoise, sweep_verdict

Cell: TypeAlias = str | bool | int | float


class SweepMetrics(Record):
    """A sweep's `metrics.json` is the dump of this."""

    verdict: str
    statement: Statement  # the same, in parts
    start: date
    end: date
    varied: dict[str, list[Cell]]
    judged: str  # "strategy" or "overlay"
    trials: int
    failed: int
    best: dict[str, Cell | None] | None  # its row of sweep.csv
    equal_weight: Performance
    baseline: Performance  # the best trial's
    luck: Luck  # of the best trial
    deflated_sharpe: Figure
    hurdle: Figure
    overfitting_probability: Figure
    seed_noise: dict[str, SeedNoise]
    silhouette_choice: dict[int, int]  # at how many decisions each value of a setting had the best silhouette,
    silhouette_setting: Annotated[str | None, OMITTED_IF_NONE]  # and that setting's key
    notes: list[str]
    provenance: Provenance
    search: Annotated[Standing | None, OMITTED_IF_NONE] = None


def judge(search: Search) -> tuple[pd.DataFrame, SweepMetrics, Config]:
    """The table of trials, the metrics, and the config of the trial with the highest Sharpe."""
    (varied, variants), series, numbers = search.grid, search.series, sorted(search.trials)
    trials = [search.trials[number] for number in numbers]
    days = reduce(pd.Index.intersection, (trial.values.index for trial in trials))
    if len(days) < 2:
        raise InputError("The variants have no dates in common. Vary datasets that overlap.")
    labels = pd.DataFrame([{key: _cell(value) for key, value in variant.items()} for variant in variants])
    table = labels.join(pd.DataFrame([trial.row(days) for trial in trials], numbers))

    sharpes = table.loc[numbers, column_of(series, "sharpe")]
    best = int(sharpes.fillna(-np.inf).idxmax())
    backtest, values = search.backtest(best), search.trials[best].values.loc[days]
    rate = daily_returns(values["cash"])
    # Deflated on the lead over the baseline: any long book beats cash in a rising market.
    confidence, hurdle = deflated_sharpe(_excess(trials, days, series, "baseline"), numbers.index(best), len(table))
    overfitting = overfitting_probability(_excess(trials, days, series, "cash"))
    names = pd.Series([repr([variant[key] for key in varied]) for variant in variants])
    columns = {"sharpe": column_of(series, "sharpe"), "cagr": column_of(series, "cagr"), "rank_ic": "rank_ic"}
    noise = {figure: SeedNoise.of(table[column], names) for figure, column in columns.items()}
    provenance = Provenance.of(backtest.config, backtest.timeline)
    settings = {key: labels.at[best, key] for key in labels if labels[key].nunique() > 1}
    trails = search.trials[best].excess(days, series, "baseline").mean() < 0
    tested = tested_book(backtest.book)
    setting, choices = _silhouette_choices(trials, list(varied))
    statement = sweep_verdict(
        settings if sharpes.notna().any() else {},
        list(varied),
        len(table),
        trails,
        noise["sharpe"],
        confidence,
        overfitting,
        provenance.simulated,
    )
    metrics = SweepMetrics(
        verdict=statement.as_text(),
        statement=statement,
        start=days[0],
        end=days[-1],
        varied={key: [_cell(value) for value in values] for key, values in varied.items()},
        judged=series,
        trials=len(table),
        failed=len(search.errors),
        best=plain(table.loc[[best]].to_dict("records")[0]) if sharpes.notna().any() else None,
        equal_weight=performance(backtest.equal_weight.equity[days], rate),
        baseline=performance(values["baseline"], rate),
        luck=random_books(tested, backtest.config.seed).test(tested.equity[days], rate)[0],
        deflated_sharpe=confidence,
        hurdle=hurdle * np.sqrt(year_length(days)),
        overfitting_probability=overfitting,
        seed_noise=noise,
        silhouette_choice=choices,
        silhouette_setting=setting,
        notes=[*holdout_notes(backtest.config), *backtest.walk.notes],
        provenance=provenance,
    )
    return table.assign(error=pd.Series(search.errors, dtype="str")), metrics, backtest.config


def _excess(trials: list[Trial], days: pd.DatetimeIndex, series: str, over: str) -> np.ndarray:
    return np.column_stack([trial.excess(days, series, over) for trial in trials])


def _silhouette_choices(trials: list[Trial], keys: list[str]) -> tuple[str | None, dict[int, int]]:
    """It takes a varied setting whose value the strategy also reports, beside a silhouette, at each decision."""
    table = pd.concat([trial.by_decision for trial in trials]).dropna(subset="silhouette")
    for key in keys:
        if (name := key.removeprefix("strategy.")) in table:
            means = table.groupby([table.index, name])["silhouette"].mean()
            winners = pd.Series([value for _, value in means.groupby(level=0).idxmax()], dtype=float).astype(int)
            return key, winners.value_counts().sort_index().to_dict()
    return None, {}


def _cell(value: Any) -> Cell:
    value = plain(value)
    return "none" if value is None else json.dumps(value) if isinstance(value, list | dict) else value
