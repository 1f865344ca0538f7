"""The regimes of one series."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from backtester.api.closes import Closes, Day, Options, open_closes, require_daily, require_positive
from backtester.api.page import Reported
from backtester.clustering.regimes import MIN_DAYS, RegimeFits, describe_days
from backtester.data.dataset import Dataset
from backtester.data.spacing import quoted_dates
from backtester.errors import InputError, suggestion
from backtester.evaluation.regimes import RegimeMetrics, describe_regimes
from backtester.report.regimes import regimes_report, regimes_summary
from backtester.runtime.context import Context

MAX_DAYS = 100_000
SILHOUETTE_DAYS = 3_000


@dataclass(frozen=True, repr=False, eq=False)
class Regimes(Reported):
    kind = "regimes"

    days: pd.DataFrame  # by date: close, return, volatility, regime
    figures: RegimeMetrics

    @property
    def regimes(self) -> pd.DataFrame:
        return self.days["regime"].reset_index()

    @property
    def simulated(self) -> bool:
        return self.figures.simulated

    def __repr__(self) -> str:
        return regimes_summary(self.figures)

    def report(self) -> str:
        return regimes_report(self.days, self.figures)

    def files(self) -> dict[str, Any]:
        return {"regimes.csv": self.regimes}


def regimes(
    closes: Closes | None = None,
    *,
    start: Day = None,
    end: Day = None,
    k: int | None = None,
    column: str | None = None,
    seed: int = 0,
) -> Regimes:
    """Regimes of one series: a table of dates and closes, a dataset's `nasdaq`, or else the one that arch ships.

    This is fitted on the whole period, so it describes the past. A backtest's overlay refits as it goes.
    """
    options = Options.checked({"start": start, "end": end, "k": k, "seed": seed})
    source, series, simulated = _one_series(closes, column)
    series = options.within(series.dropna()).rename_axis("date")
    require_positive(source, series.to_frame())
    require_daily(source, quoted_dates(series))
    days = describe_days(series)
    if not (least := max(MIN_DAYS, k or 0)) <= len(days) <= MAX_DAYS:
        raise InputError(f"Regimes need from {least} to {MAX_DAYS:,} days; {source} has {len(days):,} in that period.")
    if days["return"].std() < 1e-10:
        raise InputError(f"{source} never varies, so it has no regimes.")
    fits = RegimeFits.on(days, {*range(2, 7), options.k or 2}, Context(seed), SILHOUETTE_DAYS)
    chosen = fits.search.at(options.k) if options.k else fits.search.best_silhouette()
    days = days.assign(close=series, regime=fits.classify(days, chosen.k))
    figures = describe_regimes(
        days, fits.search, chosen.k, k_given=bool(k), source=source, simulated=simulated, seed=seed
    )
    return Regimes(days, figures)


def _one_series(closes: Closes | None, column: str | None) -> tuple[str, pd.Series, bool]:
    if closes is None:
        from arch.data import nasdaq

        return (
            "the Nasdaq Composite series that ships with arch (no file was given)",
            nasdaq.load()["Adj Close"],
            False,
        )
    source, table = open_closes(closes)
    simulated = isinstance(table, Dataset) and table.simulated
    if isinstance(table, Dataset):
        table, column = table.market, column or "nasdaq"
        if table.empty:
            raise InputError(f"The dataset {source} has no market table. Add one with a nasdaq column, or name a file.")
    if column is None and table.shape[1] > 1:
        raise InputError(
            f"{source} holds {table.shape[1]} series ({', '.join(table.columns[:5])}). Name one with --column."
        )
    if column is not None and column not in table:
        raise InputError(f"{source} has no series '{column}'. {suggestion(column, table.columns[:50])}")
    return (f"{source}, {column}" if column else source, table[column or table.columns[0]], simulated)
