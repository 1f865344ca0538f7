"""The whole evaluation of one backtest, as plain data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from backtester.accounting.book import Book
from backtester.backtesting.backtest import Backtest
from backtester.data.checks.blemishes import blemishes
from backtester.evaluation import metrics
from backtester.evaluation.attribution import attribution
from backtester.evaluation.intervals import intervals
from backtester.evaluation.luck import BAND, random_portfolios
from backtester.evaluation.signal import rank_ics, score_profile, summarise_ics
from backtester.evaluation.verdict import verdict
from backtester.output import plain
from backtester.report.picker import decision_table, quarter_details

BAND_POINTS = 600


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, Any]
    decisions: pd.DataFrame
    details: dict[str, Any]  # what the report needs besides


def evaluate(backtest: Backtest) -> Evaluation:
    timeline, config, decisions = backtest.timeline, backtest.config, backtest.walk.decisions
    equity = backtest.equity.set_index("date")
    rate = timeline.daily_rates(equity.index)
    luck = random_portfolios(backtest.book, config.portfolio, config.seed)
    luck_figures, random_sharpes = luck.summary(equity["strategy"], rate)
    ics = rank_ics(timeline, decisions)
    table = decision_table(backtest, ics)
    figures = plain(
        {
            "start": equity.index[0],
            "end": equity.index[-1],
            "decisions": len(decisions),
            **_series_figures(backtest, equity, rate),
            "signal": summarise_ics(ics) | score_profile(timeline, decisions),
            "luck": luck_figures,
            "intervals": intervals(equity, rate, config.seed),
            "attribution": attribution(equity, rate, timeline.dataset.factors),
            "drawdowns": metrics.worst_drawdowns(equity["strategy"]),
            "episodes": {} if timeline.dataset.simulated else metrics.episodes(equity),
            "by_regime": {} if backtest.regimes is None else metrics.by_regime(equity, backtest.regimes, rate),
            "data": _data_figures(backtest, table),
            "notes": _notes(backtest),
        }
    )
    sampled = luck.values.iloc[np.unique(np.linspace(0, len(equity) - 1, BAND_POINTS).astype(int))]
    details = {
        "daily_rate": rate,
        "random_sharpes": random_sharpes.round(4),
        "random_band": {"date": list(sampled.index), "values": np.percentile(sampled, BAND, axis=1)},
        "regimes": [] if backtest.regimes is None else backtest.regimes.tolist(),
        **quarter_details(backtest),
    }
    return Evaluation({"verdict": verdict(figures, table, config.min_coverage), **figures}, table, plain(details))


def _series_figures(backtest: Backtest, equity: pd.DataFrame, rate: np.ndarray) -> dict[str, dict[str, float]]:
    figures = {name: metrics.performance(values, rate) for name, values in equity.items()}
    for name, book in backtest.books.items():
        figures[name] |= trading_figures(book)
    figures["strategy"]["break_even_cost_bps"] = _break_even_bps(backtest)
    if overlaid := backtest.overlaid:
        figures["overlay"] |= {"switches": overlaid.switches, "switch_costs": overlaid.switch_costs}
    return figures


def trading_figures(book: Book) -> dict[str, float]:
    """Turnover is one-way, as a multiple of the portfolio a year."""
    return {
        "average_positions": book.sizes.mean(),
        "turnover": book.ledger.turnover[0] / 2 / metrics.years(book.equity.index),
        "costs": book.ledger.trades["cost"].sum(),
    }


def _break_even_bps(backtest: Backtest) -> float:
    """The cost a side at which the strategy would end level with equal weight; NaN if none would do."""
    own, baseline = backtest.books["strategy"], backtest.books["equal_weight"]
    extra_trading = own.ledger.turnover[0] - baseline.ledger.turnover[0]
    if extra_trading < 1e-9 or min(own.equity.iloc[-1], baseline.equity.iloc[-1]) <= 0:
        return np.nan
    bps = (
        backtest.config.portfolio.cost_bps
        + 1e4 * np.log(own.equity.iloc[-1] / baseline.equity.iloc[-1]) / extra_trading
    )
    return bps if bps >= 0 else np.nan


def _data_figures(backtest: Backtest, decisions: pd.DataFrame) -> dict[str, Any]:
    dataset = backtest.timeline.dataset
    first, last = decisions["date"].iloc[[0, -1]]
    filings = dataset.fundamentals[dataset.fundamentals["period_end"].between(first - pd.DateOffset(years=1), last)]
    traded = decisions[decisions["traded"]]
    return {
        "name": dataset.name,
        "simulated": dataset.simulated,
        "has_membership": dataset.membership is not None,
        "coverage": traded["coverage"].mean(),
        "lowest_coverage": traded["coverage"].min(),
        "share_scored": traded["share_scored"].mean(),
        "weekend_days": (backtest.equity["date"].dt.day_of_week > 4).mean(),
        "undated_filings": filings["filed"].isna().mean(),
        "blemishes": _blemishes_held(backtest).to_dict("records"),
    }


def _blemishes_held(backtest: Backtest) -> pd.DataFrame:
    """The oddities in the data that fall while the company was held, or just before it was chosen."""
    holdings = backtest.holdings
    found = blemishes(backtest.timeline.dataset, holdings["ticker"].unique())
    found = found[found["date"] <= backtest.timeline.calendar[-1]]
    dates = backtest.timeline.decisions
    held = set(zip(dates.get_indexer(holdings["date"]), holdings["ticker"], strict=True))
    following = dates.searchsorted(found["date"])
    touches = [
        (after, ticker) in held or (after - 1, ticker) in held
        for after, ticker in zip(following, found["ticker"], strict=True)
    ]
    return found[np.array(touches, dtype=bool)]


def _notes(backtest: Backtest) -> list[str]:
    history, notes = backtest.timeline.history, []
    if backtest.config.overlay and backtest.regimes is None:
        notes.append("[overlay] was skipped: the dataset's market table has no nasdaq column.")
    elif backtest.regimes is not None and (unknown := backtest.regimes.isna().sum()) > 5:
        notes.append(f"{unknown} days have no Nasdaq regime; the overlay keeps its last exposure on them, at first 1.")
    fills = np.minimum(history.calendar.get_indexer(backtest.walk.dates) + 1, len(history.calendar) - 1)
    if lapsed := int(np.count_nonzero(backtest.book.weights * ~backtest.timeline.valuation.priced[fills])):
        notes.append(f"{lapsed} order{'s' * (lapsed > 1)} to buy or rebalance lapsed for want of a price on the day.")
    if backtest.benchmark is None:
        notes.append("There is no benchmark: the dataset's market table has none that spans the run.")
    if history.market_series("risk_free") is None:
        notes.append("The dataset has no risk_free rate, so cash earns nothing and Sharpe ratios take it as 0.")
    return notes
