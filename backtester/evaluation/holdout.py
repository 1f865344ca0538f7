"""The sealed years beside the earlier ones: did each figure lie within what those predicted?"""

import datetime
import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from backtester.backtesting.backtest import Backtest
from backtester.backtesting.provenance import Provenance
from backtester.data.spacing import year_length
from backtester.evaluation.inference import Estimate
from backtester.evaluation.panel import Panel
from backtester.evaluation.performance import cagr, daily_returns, deviation, sharpe, years
from backtester.evaluation.signal import rank_ics
from backtester.record import Figure, Record

MIN_YEARS = 0.95  # a calendar year's trading days may span a little under one
MIN_DECISIONS = 3

Position = Literal["below", "within", "above"] | None  # None where a figure is undefined


class Span(Record):
    start: datetime.date
    end: datetime.date
    years: float
    decisions: int  # that have a rank IC

    @property
    def is_too_short(self) -> bool:
        return self.years < MIN_YEARS or self.decisions < MIN_DECISIONS


class Prediction(Record):
    earlier: Figure
    sealed: Figure
    interval: tuple[Figure, Figure]  # 95%, for a period as long as the sealed one
    position: Position
    too_wide: bool  # the interval holds 0, so lying within it does not tell the earlier figure from nothing

    @classmethod
    def of(cls, earlier: float, sealed: float, interval: tuple[float, float]) -> "Prediction":
        low, high = interval
        position: Position = (
            "below" if sealed < low else "above" if sealed > high else "within" if low <= sealed else None
        )
        return cls(earlier=earlier, sealed=sealed, interval=interval, position=position, too_wide=low <= 0 <= high)


class RevealMetrics(Record):
    """A reveal's `metrics.json` is the dump of this."""

    holdout: datetime.date
    earlier: Span
    sealed: Span
    too_short: bool  # either of them
    rank_ic: Prediction
    cagr: Prediction
    sharpe: Prediction
    lead: Prediction  # the CAGR less the baseline's
    project: str | None  # that the next two are counted in
    reveals: int | None  # which reveal of the project this is
    tries_that_saw: int | None  # earlier tries that had already seen the sealed dates
    notes: list[str]
    provenance: Provenance


@dataclass(frozen=True)
class Stretch:
    """Some consecutive days of a backtest."""

    values: pd.DataFrame  # `strategy` and `baseline`, from the close before its first return
    rate: np.ndarray  # the risk-free return of each day but the first
    ics: pd.Series  # of the decisions made after that close

    @classmethod
    def of(cls, backtest: Backtest, after: pd.Timestamp | None = None) -> "Stretch":
        values = pd.DataFrame({"strategy": backtest.book.equity, "baseline": backtest.baseline.equity})[after:]
        ics = rank_ics(Panel(backtest.timeline, backtest.walk.dates), backtest.walk.decisions)["rank_ic"].dropna()
        return cls(values, backtest.timeline.daily_rates(values.index), ics[ics.index > after] if after else ics)

    @property
    def span(self) -> Span:
        days = self.values.index
        return Span(start=days[0], end=days[-1], years=years(days), decisions=len(self.ics))

    @property
    def excess(self) -> np.ndarray:
        return daily_returns(self.values["strategy"]) - self.rate

    @property
    def sharpe(self) -> float:
        return float(sharpe(self.excess, year_length(self.values.index)))

    @property
    def lead(self) -> float:
        return self.cagr("strategy") - self.cagr("baseline")

    def cagr(self, name: str) -> float:
        return float(cagr(self.values[name].iloc[-1] / self.values[name].iloc[0], self.values.index))

    def log_growth(self, name: str) -> np.ndarray:
        """Each day's, at a yearly rate: their mean is log(1 + CAGR)."""
        return np.log1p(daily_returns(self.values[name])) * len(self.rate) / years(self.values.index)


def predictions(earlier: Stretch, sealed: Stretch) -> dict[str, Prediction]:
    """Each figure is a mean over decisions or days; the Sharpe ratio and the lead are so to first order."""
    days, ic = len(sealed.rate), earlier.ics.mean()
    with np.errstate(divide="ignore", invalid="ignore"):  # a ruined book, or one all in cash, predicts nothing
        growth = earlier.log_growth("strategy")
        low, high = np.expm1(prediction_interval(growth.mean(), growth, days))
        own, baseline = ((1 + earlier.cagr(name)) * earlier.log_growth(name) for name in ("strategy", "baseline"))
        standard = (earlier.excess - earlier.excess.mean()) / deviation(earlier.excess)
        sharpes = standard * math.sqrt(year_length(earlier.values.index)) - earlier.sharpe * standard**2 / 2
        return {
            "rank_ic": Prediction.of(
                ic, sealed.ics.mean(), prediction_interval(ic, earlier.ics.to_numpy(), len(sealed.ics))
            ),
            "cagr": Prediction.of(earlier.cagr("strategy"), sealed.cagr("strategy"), (low, high)),
            "sharpe": Prediction.of(earlier.sharpe, sealed.sharpe, prediction_interval(earlier.sharpe, sharpes, days)),
            "lead": Prediction.of(earlier.lead, sealed.lead, prediction_interval(earlier.lead, own - baseline, days)),
        }


def prediction_interval(figure: float, terms: np.ndarray, later: int) -> tuple[float, float]:
    """Where a figure that moves as the mean of its n `terms` will lie, 95 times in 100, over `later` new ones.

    figure +- t x error x sqrt(1 + n / later): the error of the earlier mean, and that of the later one.
    """
    if not later:
        return math.nan, math.nan
    estimate = Estimate.of(terms)
    return replace(estimate, mean=figure, error=estimate.error * math.sqrt(1 + len(terms) / later)).interval
