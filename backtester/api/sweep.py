"""Sweeps: one config under many settings, with the work that they share done once."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from backtester.accounting.book import Book
from backtester.accounting.overlay import walk_regimes
from backtester.api.page import Reported, simulated_notice
from backtester.api.request import Data, Request, Source
from backtester.backtesting.backtest import Backtest
from backtester.backtesting.session import Session, open_session, provenance, resolved_config
from backtester.config import Config
from backtester.errors import InputError, WorkersLost
from backtester.evaluation.luck import random_portfolios
from backtester.evaluation.metrics import daily_returns, performance
from backtester.evaluation.signal import rank_ics
from backtester.output import plain
from backtester.progress import track
from backtester.report.sweep import sweep_report, sweep_summary
from backtester.scoring.walk_forward import walk_forward
from backtester.sweeping import trials as judging
from backtester.sweeping.grid import grid
from backtester.sweeping.trials import Trial

_AFTER_SCORING = ("portfolio", "overlay")


@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Reported):
    kind = "sweep"

    name: str
    config: str  # of the best trial, resolved, as TOML
    table: pd.DataFrame  # as sweep.csv
    metrics: dict[str, Any]

    def __repr__(self) -> str:
        return sweep_summary(self.name, self.table, self.metrics)

    def report(self) -> str:
        return sweep_report(self.name, self.config, self.table, self.metrics)

    def files(self) -> dict[str, Any]:
        notice = simulated_notice(self.metrics["provenance"]["simulated"])
        return {"sweep.csv": self.table, "metrics.json": self.metrics, **notice}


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
    varied, variants = grid(vary or {}, range(first_seed, first_seed + seeds))
    if "data" in varied and request.dataset:
        raise InputError("data cannot vary while a Dataset is passed. Vary folders instead.")
    with open_session(request, jobs, cache, scheduler) as session:
        return _Search(session, varied, variants).finish()


class _Search:
    """Trials are numbered as in `variants`. Only their results are kept, and the best backtest so far."""

    def __init__(self, session: Session, varied: dict[str, list[Any]], variants: list[dict[str, Any]]) -> None:
        self.session, self.varied, self.variants = session, varied, variants
        self.configs = [session.request.config(variant) for variant in variants]
        # The overlay changes no headline figure, so it is judged only when it is what varies.
        self.series = "overlay" if any(key.startswith("overlay") for key in varied) else "strategy"
        self.trials: dict[int, Trial] = {}
        self.errors: dict[int, str] = {}
        self.best: tuple[float, int, Backtest] | None = None

        sharing = defaultdict(list)
        for number, variant in enumerate(variants):
            sharing[repr([value for key, value in variant.items() if not key.startswith(_AFTER_SCORING)])].append(
                number
            )
        self.groups = sorted(sharing.values(), key=lambda numbers: _data_key(self.configs[numbers[0]]))
        for numbers in self.groups:
            session.strategy(self.configs[numbers[0]])  # a bad setting is refused before any work

    def finish(self) -> Sweep:
        pending = self.groups
        while pending:
            for numbers in track(pending, "Sweeping", len(pending)):
                self._run_group(numbers)
            # A variant that needs more history moves the start, and those that began earlier go again.
            since = self._latest_start()
            late = {n for n, trial in self.trials.items() if (trial.by_decision.index[1:] <= since).any()}
            pending = [numbers for numbers in self.groups if late.intersection(numbers)]
        if not self.trials:
            raise InputError(f"Every variant failed. The first: {self.errors[min(self.errors)]}")
        return self._judge()

    def _latest_start(self) -> pd.Timestamp | None:
        return max((trial.values.index[0] for trial in self.trials.values()), default=None)

    def _run_group(self, numbers: list[int]) -> None:
        try:
            for number, backtest, trial in self._trials(numbers):
                self.trials[number] = trial
                standing = np.nan_to_num(trial.row(trial.values.index)[self._column("sharpe")], nan=-np.inf)
                if self.best is None or self.best[1] == number or standing > self.best[0]:
                    self.best = standing, number, backtest
        except WorkersLost:
            raise
        except InputError as error:
            for number in numbers:
                self.trials.pop(number, None)
                self.errors[number] = str(error)

    def _trials(self, numbers: list[int]) -> Iterator[tuple[int, Backtest, Trial]]:
        """Score once, and trade those scores under each trial's portfolio settings."""
        session, config = self.session, self.configs[numbers[0]]
        strategy, timeline = session.strategy(config), session.timeline(config)
        walk = walk_forward(strategy, timeline, config, session.workers, self._latest_start())
        regimes = (
            walk_regimes(timeline, walk.dates, strategy.context, session.workers) if self.series == "overlay" else None
        )
        if self.series == "overlay" and regimes is None:
            raise InputError("The overlay cannot vary: the dataset's market table has no nasdaq column.")
        clusters = [
            (each.peers.k, each.peers.chosen_silhouette) if each.peers else (None, None) for each in walk.decisions
        ]
        by_decision = rank_ics(timeline, walk.decisions).join(
            pd.DataFrame(clusters, walk.dates, ["k", "silhouette"], float)
        )
        baselines: dict[tuple[float, float], pd.Series] = {}
        for number in track(numbers, "Trading", len(numbers)):
            backtest, rule = (
                Backtest(self.configs[number], timeline, walk, regimes),
                self.configs[number].portfolio,
            )
            if (costs := (rule.cost_bps, rule.capital)) not in baselines:
                baselines[costs] = Book.of_all_members(timeline, walk.dates, rule).equity
            yield number, backtest, Trial.of(backtest, baselines[costs], by_decision, self.series)

    def _column(self, figure: str) -> str:
        return f"overlay_{figure}" if self.series == "overlay" else figure

    def _judge(self) -> Sweep:
        numbers = sorted(self.trials)
        trials = [self.trials[number] for number in numbers]
        days = trials[0].values.index
        for trial in trials:
            days = days.intersection(trial.values.index)
        if len(days) < 2:
            raise InputError("The variants have no dates in common. Vary datasets that overlap.")
        labels = pd.DataFrame([{key: _cell(value) for key, value in variant.items()} for variant in self.variants])
        table = labels.join(pd.DataFrame([trial.row(days) for trial in trials], numbers))
        table["error"] = pd.Series(self.errors, dtype="str")

        sharpes = table.loc[numbers, self._column("sharpe")]
        best = int(sharpes.fillna(-np.inf).idxmax())
        backtest = self.best[2] if self.best and self.best[1] == best else next(self._trials([best]))[1]
        config, values = backtest.config, self.trials[best].values.loc[days]
        rate = daily_returns(values["cash"])
        luck, _ = random_portfolios(backtest.book, config.portfolio, config.seed).summary(values["strategy"], rate)
        variants = pd.Series([repr([variant[key] for key in self.varied]) for variant in self.variants])
        noise = {"sharpe": self._column("sharpe"), "cagr": self._column("cagr"), "rank_ic": "rank_ic"}
        metrics = plain(
            {
                "start": days[0],
                "end": days[-1],
                "varied": {key: [_cell(value) for value in values] for key, values in self.varied.items()},
                "judged": self.series,
                "trials": len(table),
                "failed": len(self.errors),
                "best": table.drop(columns="error").loc[[best]].to_dict("records")[0]
                if sharpes.notna().any()
                else None,
                "equal_weight": performance(values["equal_weight"], rate),
                "luck": luck,
                **judging.price_of_searching(trials, days, numbers.index(best), len(table), self.series),
                "seed_noise": {name: judging.seed_noise(table[column], variants) for name, column in noise.items()},
                "silhouette_choice": judging.silhouette_choices(trials) if "strategy.k" in self.varied else {},
                "provenance": provenance(config, backtest.timeline.dataset),
            }
        )
        metrics = {"verdict": judging.sweep_verdict(metrics), **metrics}
        return Sweep(self.session.request.name, resolved_config(config, self.session.strategy(config)), table, metrics)


def _data_key(config: Config) -> str:
    return repr((config.data, config.demo, config.lag_days, config.max_age_days))


def _cell(value: Any) -> Any:
    value = plain(value)
    return "none" if value is None else json.dumps(value) if isinstance(value, list | dict) else value
