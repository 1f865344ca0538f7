"""One strategy's scores traded beside the baselines, before any evaluation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from backtester.accounting.book import Book
from backtester.accounting.overlay import Overlaid, scale_book
from backtester.backtesting.terms import account_of, policy_of, ranking_of
from backtester.config import Config
from backtester.portfolio.overlay import exposures
from backtester.scoring.decision import Walk
from backtester.scoring.timeline import Timeline


@dataclass(frozen=True, repr=False)
class Backtest:
    """`equity`, `holdings`, `trades` and `scores` are the tables of a run, built when first read."""

    config: Config
    timeline: Timeline
    walk: Walk
    regimes: pd.Series | None

    @cached_property
    def book(self) -> Book:
        timeline, settings = self.timeline, self.config.portfolio
        periods = [timeline.schedule.periods[decision.date] for decision in self.walk.decisions]
        rankings = [ranking_of(decision, timeline) for decision in self.walk.decisions]
        return Book.of(account_of(settings, timeline), policy_of(settings), periods, rankings)

    @cached_property
    def overlaid(self) -> Overlaid | None:
        if self.config.overlay is None or self.regimes is None:
            return None
        wanted = exposures(self.regimes, self.config.overlay.exposure.model_dump())
        return scale_book(self.book, wanted, self.timeline.schedule)

    @cached_property
    def books(self) -> dict[str, Book]:
        """The strategy, the baseline, and the same scores with and without a limit on slots."""
        policy = self.book.policy
        limited = policy.selection.slots is not None
        other_form = self.book.under(policy.with_slots(None if limited else policy.selection.top))
        return {
            "strategy": self.book,
            "equal_weight": self.book.baseline(),
            **({"overlay": self.overlaid.book} if self.overlaid else {}),
            **({"slots": self.book, "uncapped": other_form} if limited else {"slots": other_form}),
        }

    @cached_property
    def benchmark(self) -> pd.Series | None:
        """None unless it spans the whole run, since every series must cover the same days."""
        levels = self.timeline.history.market_series("benchmark")
        if levels is None:
            return None
        levels = levels[self.walk.decisions[0].date :]
        ends = self.timeline.history.market["benchmark"].last_valid_index()
        if pd.isna(levels.iloc[0]) or (levels.index > ends).sum() > 5:
            return None
        return levels / levels.iloc[0] * self.config.portfolio.capital

    @cached_property
    def equity(self) -> pd.DataFrame:
        table = pd.DataFrame({name: book.equity for name, book in self.books.items()})
        if self.benchmark is not None:
            table.insert(2, "benchmark", self.benchmark)
        return table.reset_index()

    @cached_property
    def holdings(self) -> pd.DataFrame:
        """`date` (of the decision), `ticker`, `weight`, `score`."""
        weights = self.book.weights
        scores = np.full(weights.shape, np.nan)
        for row, ranking, decision in zip(scores, self.book.rankings, self.walk.decisions, strict=True):
            row[ranking.columns[0]] = decision.scores
        number, column = held = np.nonzero(weights)
        tickers = self.timeline.history.tickers[column].astype("str")
        table = pd.DataFrame(
            {"date": self.walk.dates[number], "ticker": tickers, "weight": weights[held], "score": scores[held]}
        )
        return table.sort_values(["date", "score"], ascending=[True, False], ignore_index=True)

    @cached_property
    def trades(self) -> pd.DataFrame:
        return self.book.trades()

    @cached_property
    def scores(self) -> pd.DataFrame:
        """`date`, `ticker`, `score` and any columns of diagnostics; best first."""
        tables = [
            pd.DataFrame(
                {
                    "date": decision.date,
                    "ticker": decision.scores.index,
                    "score": decision.scores,
                    **decision.diagnostics.table(decision.scores.index),
                }
            )
            for decision in self.walk.decisions
        ]
        return pd.concat(tables, ignore_index=True).astype({"ticker": "str"})
