"""What a run's report needs besides its metrics and tables."""

import datetime

import numpy as np
import pandas as pd
from pydantic import Field

from backtester.backtesting.backtest import Backtest
from backtester.evaluation.contributors import sector_weights
from backtester.evaluation.luck import BAND
from backtester.evaluation.metrics import Evaluation
from backtester.record import Figure, Record
from backtester.report.picker import PeriodView, PeriodWithPeers, period_views

BAND_POINTS = 600


class RandomBand(Record):
    date: list[datetime.date]
    values: list[list[Figure]]  # the random portfolios' low, median and high x dates


class SectorWeights(Record):
    sector: str | None
    strategy: list[float]  # long less short, as ordered at each decision
    baseline: list[float]


class RunDetails(Record):
    """`details.json` is the dump of this, with the run's name."""

    daily_rate: list[float]  # the risk-free return of each day but the first
    random_sharpes: list[Figure]
    random_band: RandomBand
    regimes: list[str | None]  # by day; empty without a Nasdaq
    quarters: list[PeriodWithPeers | PeriodView]
    companies: tuple[list[str], list[str]]  # every ticker, and its name
    importance: dict[str, list[Figure]]  # of each feature at each decision, the most important on average first
    coefficients: dict[str, list[Figure]] = Field(default_factory=dict)  # the same of a linear model, signed
    sector_weights: list[SectorWeights] = Field(default_factory=list)
    sector_neutral: bool = False

    @classmethod
    def of(cls, backtest: Backtest, evaluation: Evaluation) -> "RunDetails":
        tickers, regimes = backtest.timeline.history.tickers, backtest.regimes
        names = backtest.timeline.dataset.companies.set_index("ticker")["name"].reindex(tickers)
        random = evaluation.random_values
        sampled = random.iloc[np.unique(np.linspace(0, len(random) - 1, BAND_POINTS).astype(int))]
        own, baseline = (sector_weights(book).round(4) for book in (backtest.book, backtest.baseline))
        return cls(
            daily_rate=evaluation.daily_rate.tolist(),
            random_sharpes=evaluation.random_sharpes.round(4).tolist(),
            random_band=RandomBand(date=list(sampled.index.date), values=np.percentile(sampled, BAND, axis=1).tolist()),
            regimes=[] if regimes is None else regimes.to_numpy(object, na_value=None).tolist(),
            quarters=period_views(backtest),
            companies=(tickers.tolist(), names.fillna("").str[:40].tolist()),
            importance=_largest_first([decision.importance for decision in backtest.walk.decisions]),
            coefficients=_largest_first([decision.coefficients for decision in backtest.walk.decisions]),
            sector_weights=[
                SectorWeights(sector=None if pd.isna(name) else name, strategy=own[name], baseline=baseline[name])
                for name in own.columns[own.any() | baseline.any()]
            ],
            sector_neutral=backtest.book.policy.sector_neutral,
        )


def _largest_first(weights: list[dict[str, float]]) -> dict[str, list[float]]:
    """Each feature's weight at each decision, to four significant digits."""
    table = pd.DataFrame(weights)
    order = table.abs().mean().sort_values(ascending=False, kind="stable").index
    return {name: [float(f"{weight:.4g}") for weight in table[name]] for name in order}
