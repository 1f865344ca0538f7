"""One strategy's scores traded beside the baselines, before any evaluation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from backtester.accounting.book import BaselineTerms, Book
from backtester.accounting.overlay import Overlaid, scale_book
from backtester.accounting.positions import Positions
from backtester.backtesting.terms import account_of, policy_of, ranking_of
from backtester.config import Config
from backtester.data.factors import daily_factors
from backtester.portfolio.overlay import exposures
from backtester.portfolio.weighting import Equal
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
        return Book.of(account_of(settings, timeline), policy_of(settings, timeline), periods, rankings)

    @cached_property
    def positions(self) -> Positions:
        return Positions.of(self.book)

    @cached_property
    def overlaid(self) -> Overlaid | None:
        if (overlay := self.config.overlay) is None or self.regimes is None:
            return None
        wanted = exposures(self.regimes, overlay.exposure.model_dump(), overlay.hold_days)
        return scale_book(self.book, wanted, self.timeline.schedule)

    @cached_property
    def books(self) -> dict[str, Book]:
        """The strategy, its baseline if that is not equal weight, and the same scores with and without slots."""
        book = self.book
        books = {"strategy": book, "equal_weight": self.equal_weight}
        if self.baseline is not self.equal_weight:
            books["baseline"] = self.baseline
        if self.overlaid:
            books["overlay"] = self.overlaid.book
        selection = book.policy.selection
        if selection.slots is not None:
            books |= {"slots": book, "uncapped": book.under(book.policy.with_slots(None))}
        elif isinstance(selection.top, int) and not (selection.bottom or book.policy.sector_neutral):
            books["slots"] = book.under(book.policy.with_slots(selection.top))
        return books

    @cached_property
    def equal_weight(self) -> Book:
        return self.book.of_all(BaselineTerms(Equal(), (1.0,) * len(self.book.periods)))

    @cached_property
    def baseline(self) -> Book:
        """All members under the book's weighting, at its net exposure: what it would hold without its scores."""
        book = self.book
        is_plain = book.policy.is_fully_invested and book.baseline_terms.weighting == Equal()
        return self.equal_weight if is_plain else book.of_all(book.baseline_terms)

    @cached_property
    def why_no_benchmark(self) -> str | None:
        """Every series must cover the same days, so it has to be daily and to span the run."""
        days = self.book.equity.index
        if cause := self.timeline.why_unusable("benchmark", since=days[0]):
            return cause
        quoted = self.timeline.history.market["benchmark"].dropna().index
        if quoted[0] > days[0] or (days > quoted[-1]).sum() > 5:
            return f"the dataset's runs from {quoted[0]:%Y-%m-%d} to {quoted[-1]:%Y-%m-%d}, which does not span the run"
        return None

    @cached_property
    def benchmark(self) -> pd.Series | None:
        """Scaled to the capital. A day without a close has the last one."""
        levels = self.timeline.history.market_series("benchmark")
        if levels is None or self.why_no_benchmark:
            return None
        levels = levels[self.walk.decisions[0].date :]
        return levels / levels.iloc[0] * self.config.portfolio.capital

    @cached_property
    def factors(self) -> tuple[pd.DataFrame, dict[str, str]]:
        """The dataset's daily factors over the run, and what is wrong with each of the others."""
        days = self.book.equity.index
        return daily_factors(self.timeline.dataset, days[0], days[-1])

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
        """`date`, `ticker`, `score` and any columns of diagnostics; best first.

        A member that has lost its score gets one row without any, so that the table can be run again as it is.
        """
        tickers, tables = self.timeline.history.tickers, []
        has_score = np.zeros(len(tickers), dtype=bool)
        for decision in self.walk.decisions:
            columns, tradable = (
                tickers.get_indexer(decision.scores.index),
                self.timeline.cross_section(decision.date).tradable,
            )
            lost = has_score & tradable
            lost[columns] = False
            has_score[columns], has_score[lost] = True, False
            scores = decision.scores.reindex(tickers[np.append(columns, np.flatnonzero(lost))])
            table = {"date": decision.date, "ticker": scores.index, "score": scores}
            tables.append(pd.DataFrame({**table, **decision.diagnostics.table(scores.index)}))
        return pd.concat(tables, ignore_index=True).astype({"ticker": "str"})
