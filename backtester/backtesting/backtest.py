"""One strategy's scores traded beside the baselines, before any evaluation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from backtester.accounting.book import Book
from backtester.accounting.overlay import Overlaid, lay_over
from backtester.config import Config
from backtester.scoring.timeline import Timeline
from backtester.scoring.walk_forward import Walk


@dataclass(frozen=True, repr=False)
class Backtest:
    """`equity`, `holdings`, `trades` and `scores` are the tables of a run, built when first read."""

    config: Config
    timeline: Timeline
    walk: Walk
    regimes: pd.Series | None

    @cached_property
    def book(self) -> Book:
        return Book.of(self.timeline, self.walk.decisions, self.config.portfolio)

    @cached_property
    def overlaid(self) -> Overlaid | None:
        if self.config.overlay is None or self.regimes is None:
            return None
        return lay_over(self.book, self.regimes, self.config.overlay.exposure, self.config.portfolio)

    @cached_property
    def books(self) -> dict[str, Book]:
        """The strategy, the baseline, and the same scores under the portfolio rule's other form."""
        rule, decisions = self.config.portfolio, self.walk.decisions
        slots = None if rule.max_positions else rule.top
        other_form = Book.of(self.timeline, decisions, rule.model_copy(update={"max_positions": slots}))
        return {
            "strategy": self.book,
            "equal_weight": Book.of_all_members(self.timeline, self.walk.dates, rule),
            **({"overlay": self.overlaid.book} if self.overlaid else {}),
            **({"slots": self.book, "uncapped": other_form} if rule.max_positions else {"slots": other_form}),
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
        return self.book.holdings()

    @cached_property
    def trades(self) -> pd.DataFrame:
        return self.book.trades()

    @cached_property
    def scores(self) -> pd.DataFrame:
        tables = []
        for decision in self.walk.decisions:
            scores = decision.scores
            table: dict[str, Any] = {
                "date": decision.date,
                "ticker": scores.index,
                "score": scores.to_numpy(),
            }
            if decision.peers:
                table["group"] = decision.peers.groups.astype("Int64").reindex(scores.index).array
            tables.append(pd.DataFrame(table))
        return pd.concat(tables, ignore_index=True).astype({"ticker": "str"})
