"""Running a grid's trials over the same dates, with the work that they share done once."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from backtester.backtesting.backtest import Backtest
from backtester.backtesting.provenance import Provenance
from backtester.backtesting.session import Session
from backtester.config import Config
from backtester.errors import InputError, WorkersLost
from backtester.evaluation.decisions import diagnostic_figures
from backtester.evaluation.panel import Panel
from backtester.evaluation.signal import rank_ics
from backtester.progress import track
from backtester.scoring.loaded import LoadedStrategy
from backtester.scoring.regimes import walk_regimes
from backtester.scoring.timeline import timing_of
from backtester.scoring.walk_forward import walk_forward
from backtester.sweeping.grid import Changes, Grid
from backtester.sweeping.trials import Trial, column_of

_AFTER_SCORING = ("portfolio", "overlay")


class Search:
    """Trials are numbered as in the grid. Only their results are kept, and the best backtest so far."""

    def __init__(self, session: Session, grid: Grid, config_of: Callable[[Changes], Config]) -> None:
        self._session, self.grid = session, grid
        self.configs = [config_of(changes) for changes in grid.trials]
        # The overlay changes no headline figure, so it is judged only when it is what varies.
        self.series = "overlay" if any(key.startswith("overlay") for key in grid.varied) else "strategy"
        self.trials: dict[int, Trial] = {}
        self.errors: dict[int, str] = {}
        self.origins: dict[tuple[int, ...], tuple[LoadedStrategy, Provenance]] = {}  # by the trials that share one
        self._best: tuple[float, int, Backtest] | None = None

        sharing = defaultdict(list)
        for number, changes in enumerate(grid.trials):
            scoring = [value for key, value in changes.items() if not key.startswith(_AFTER_SCORING)]
            sharing[repr((scoring, self.configs[number].portfolio.history_days))].append(number)
        self._groups = sorted(sharing.values(), key=lambda numbers: _data_key(self.configs[numbers[0]]))
        for numbers in self._groups:
            session.strategy(self.configs[numbers[0]])  # a bad setting is refused before any work

    def run(self) -> None:
        """Fill `trials`, and `errors` for those that fail."""
        pending = self._groups
        while pending:
            for numbers in track(pending, "Sweeping", len(pending)):
                self._run_group(numbers)
            # A variant that needs more history moves the start, and those that began earlier go again.
            since = self._latest_start()
            late = {n for n, trial in self.trials.items() if (trial.by_decision.index[1:] <= since).any()}
            pending = [numbers for numbers in self._groups if late.intersection(numbers)]
        if not self.trials:
            raise InputError(f"Every variant failed. The first: {self.errors[min(self.errors)]}")

    def backtest(self, number: int) -> Backtest:
        """A trial's whole backtest: the one that was kept, or else made again."""
        return self._best[2] if self._best and self._best[1] == number else next(self._trials([number]))[1]

    def _latest_start(self) -> pd.Timestamp | None:
        return max((trial.values.index[0] for trial in self.trials.values()), default=None)

    def _run_group(self, numbers: list[int]) -> None:
        try:
            for number, backtest, trial in self._trials(numbers):
                self.trials[number] = trial
                sharpe = np.nan_to_num(trial.row(trial.values.index)[column_of(self.series, "sharpe")], nan=-np.inf)
                if self._best is None or self._best[1] == number or sharpe > self._best[0]:
                    self._best = sharpe, number, backtest
        except WorkersLost:
            raise
        except InputError as error:
            for number in numbers:
                self.trials.pop(number, None)
                self.errors[number] = str(error)

    def _trials(self, numbers: list[int]) -> Iterator[tuple[int, Backtest, Trial]]:
        """Score once, and trade those scores under each trial's portfolio settings."""
        session, config, regimes = self._session, self.configs[numbers[0]], None
        strategy, timeline = session.strategy(config), session.timeline(config)
        walk = walk_forward(strategy, timeline, config, session.workers, self._latest_start())
        if self.series == "overlay":
            regimes = walk_regimes(timeline, walk.dates, strategy.context, session.workers)
            if regimes is None:
                raise InputError(f"The overlay cannot vary: {timeline.why_unusable('nasdaq')}.")
        by_decision = rank_ics(Panel(timeline, walk.dates), walk.decisions).join(diagnostic_figures(walk.decisions))
        self.origins[tuple(numbers)] = strategy, Provenance.of(config, timeline)
        baselines: dict[object, pd.Series] = {}
        for number in track(numbers, "Trading", len(numbers)):
            backtest = Backtest(self.configs[number], timeline, walk, regimes)
            try:
                book = backtest.book
            except InputError as error:  # a setting that the data cannot support; the others stand
                self.errors[number] = str(error)
                continue
            if (terms := (book.account, book.baseline_terms)) not in baselines:
                baselines[terms] = book.of_all(book.baseline_terms).equity
            yield number, backtest, Trial.of(backtest, baselines[terms], by_decision, self.series)


def _data_key(config: Config) -> str:
    return repr((config.data, config.demo, timing_of(config)))
