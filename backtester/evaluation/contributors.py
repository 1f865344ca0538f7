"""Who made the money: `contributions.csv`, and its sums by company, sector and year."""

import datetime
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
import pandas as pd

from backtester.accounting.book import Book
from backtester.accounting.contributions import Contributions
from backtester.backtesting.backtest import Backtest
from backtester.record import OMITTED_IF_NONE, Figure, Record

SHOWN = 10  # of the best, and of the worst


class Share(Record):
    profit: Figure  # in money
    added_return: Figure  # the sum over periods of the profit, over the account's value at the period's start


class CompanyProfit(Share):
    ticker: str
    side: Annotated[Literal["long", "short", "both"] | None, OMITTED_IF_NONE] = None  # in a book with shorts


class SectorProfit(Share):
    sector: str | None
    # Long less short, as ordered; means over the decisions:
    weight: Figure
    baseline_weight: Figure
    # Each side's size, in a book with shorts:
    long_weight: Annotated[float | None, OMITTED_IF_NONE] = None
    short_weight: Annotated[float | None, OMITTED_IF_NONE] = None


class YearProfit(Record):
    year: int
    profit: Figure  # of the companies
    interest: Figure
    best: str | None  # the ticker that gained most, if any gained
    worst: str | None


class Profit(Record):
    total: Figure  # of the companies; with the interest, the change in the account's value
    interest: Figure
    companies: int  # ever traded
    winners: int
    gains: Figure  # the sum of the winners' profits
    losses: Figure  # and of the others'
    half_of_gains: int  # the fewest companies that made it
    best: list[CompanyProfit]
    worst: list[CompanyProfit]
    by_sector: list[SectorProfit]
    by_year: list[YearProfit]  # calendar years, which cut through periods
    interest_by_period: dict[datetime.date, Figure]


def contributors(backtest: Backtest) -> tuple[Profit, pd.DataFrame]:
    """The sums, and the table of `date`, `ticker`, `sector` and `profit`.

    A period runs from the close of the decision on `date` to that of the next. Dated sectors are those of `date`.
    """
    book, dates = backtest.book, backtest.walk.dates
    earned, tickers = Contributions.of(book, backtest.positions), book.history.tickers.astype("str")
    opens = np.array([period.day for period in book.periods]) - book.periods[0].day
    period, company = rows = np.nonzero(_between(earned.involved, opens, np.logical_or))
    column = earned.columns[company]
    table = pd.DataFrame(
        {
            "date": dates[period],
            "ticker": tickers[column],
            "sector": _sector_names(book)[_sector_codes(book)[period, column]],
            "profit": _between(earned.profits, opens)[rows],
        }
    )
    companies = summed(table, book.equity, "ticker")
    weights = {"weight": sector_weights(book).mean(), "baseline_weight": sector_weights(backtest.baseline).mean()}
    if (book.weights < 0).any():
        companies["side"] = _sides(book)
        weights["long_weight"] = sector_weights(book, book.weights.clip(0)).mean()
        weights["short_weight"] = sector_weights(book, (-book.weights).clip(0)).mean()
    gains, losses = companies[companies["profit"] > 0], companies[companies["profit"] < 0]
    sectors = pd.concat([summed(table, book.equity, "sector"), pd.DataFrame(weights)], axis=1).fillna(0)
    sectors = sectors[sectors.any(axis=1)].sort_values("profit", ascending=False, kind="stable")
    running = gains["profit"].cumsum()
    return Profit(
        total=table["profit"].sum(),
        interest=earned.interest.sum(),
        companies=len(companies),
        winners=len(gains),
        gains=gains["profit"].sum(),
        losses=losses["profit"].sum(),
        half_of_gains=len(gains) and 1 + (running < running.iloc[-1] / 2).sum(),
        best=gains[:SHOWN].reset_index().to_dict("records"),
        worst=losses[::-1][:SHOWN].reset_index().to_dict("records"),
        by_sector=[SectorProfit(sector=None if pd.isna(name) else name, **row) for name, row in sectors.iterrows()],
        by_year=list(_by_year(earned, book.equity.index, tickers[earned.columns])),
        interest_by_period=dict(zip(dates.date, _between(earned.interest, opens), strict=True)),
    ), table


def summed(table: pd.DataFrame, equity: pd.Series, by: str | np.ndarray) -> pd.DataFrame:
    """A `Share`'s figures for each group of a table of contributions, the most profitable first."""
    shares = table.assign(added_return=table["profit"] / equity.reindex(table["date"]).to_numpy())
    sums = shares.groupby(by, dropna=False)[["profit", "added_return"]].sum()
    return sums.sort_values("profit", ascending=False, kind="stable")


def sector_weights(book: Book, side: np.ndarray | None = None) -> pd.DataFrame:
    """Decisions x sectors: long less short as ordered, or one `side` of that. The first column, NaN, is no sector."""
    names, pairs = _sector_names(book), zip(_sector_codes(book), book.weights if side is None else side, strict=True)
    return pd.DataFrame([np.bincount(codes, weights, len(names)) for codes, weights in pairs], columns=names)


def _sides(book: Book) -> pd.Series:
    """By ticker, the side on which it was ordered over the whole run."""
    long, short = (book.weights > 0).any(axis=0), (book.weights < 0).any(axis=0)
    return pd.Series(np.select([long & short, short], ["both", "short"], "long"), book.history.tickers.astype("str"))


def _sector_names(book: Book) -> pd.Index:
    return book.history.sector_names.astype("str").insert(0, np.nan)


def _sector_codes(book: Book) -> np.ndarray:
    """Decisions x tickers: places in `_sector_names`."""
    return 1 + np.array([ranking.section.sector for ranking in book.rankings])


def _between(daily: np.ndarray, opens: np.ndarray, add: np.ufunc = np.add) -> np.ndarray:
    """Sums of the days after each of `opens`, up to the next. One that opens on the last day is empty."""
    return np.array([add.reduce(days) for days in np.split(daily, opens + 1)[1:]])


def _by_year(earned: Contributions, days: pd.DatetimeIndex, tickers: pd.Index) -> Iterator[YearProfit]:
    years, opens = np.unique(days.year[1:], return_index=True)
    for year, profits, interest in zip(
        years, _between(earned.profits, opens), _between(earned.interest, opens), strict=True
    ):
        best = tickers[profits.argmax()] if (profits > 0).any() else None
        worst = tickers[profits.argmin()] if (profits < 0).any() else None
        yield YearProfit(year=year, profit=profits.sum(), interest=interest, best=best, worst=worst)
