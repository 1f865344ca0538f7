"""Whether a result's files tell of one run: the check that is left where a folder has no checksums."""

from math import isclose
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from backtester.api.result import Result


def disagreement(result: "Result") -> str | None:
    """The first two files that contradict each other, if any do."""
    equity, figures = result.equity, result.figures
    traded = result.decisions[result.decisions["traded"].astype(bool)]
    agree = {
        "equity.csv and metrics.json": len(equity) > 0
        and (equity["date"].iloc[0].date(), equity["date"].iloc[-1].date()) == (figures.start, figures.end)
        and isclose(equity["strategy"].iloc[-1], figures.strategy.final_value),
        "equity.csv and details.json": len(equity) == len(result.details.daily_rate) + 1,
        "decisions.csv and metrics.json": len(traded) == figures.decisions,
        "scores.csv and decisions.csv": result.scores["score"].count() == traded["scored"].sum(),
        "holdings.csv and decisions.csv": len(result.holdings) == traded["positions"].sum(),
        "trades.csv and metrics.json": isclose(result.trades["cost"].sum(), figures.strategy.costs),
        "contributions.csv and metrics.json": _contributions_agree(result),
    }
    return next((files for files, agreed in agree.items() if not agreed), None)


def _contributions_agree(result: "Result") -> bool:
    table, profit = result.contributions, result.figures.profit
    if table is None or profit is None:
        return True
    return (
        list(table) == ["date", "ticker", "sector", "profit"]
        and set(table["ticker"]) == set(result.trades["ticker"])
        and isclose(table["profit"].sum(), profit.total, abs_tol=1e-12 * profit.gains)
    )
