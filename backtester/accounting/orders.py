"""Orders for a real account, from the backtest's own portfolio rule and ledger."""

import numpy as np
import pandas as pd

from backtester.accounting.ledger import Ledger
from backtester.config import Portfolio
from backtester.errors import InputError, suggestion
from backtester.portfolio.selection import BOUGHT, choose, equal_weights, reasons_to_keep, reasons_to_sell
from backtester.scoring.timeline import Timeline


def plan_orders(
    timeline: Timeline, scores: pd.Series, holdings: pd.Series, cash: float, rule: Portfolio
) -> pd.DataFrame:
    """What to buy, keep and sell at the last close, in whole shares. `scores` are best first."""
    history, day = timeline.history, len(timeline.calendar) - 1
    tickers = history.tickers
    held = _by_known_ticker(holdings, tickers).reindex(tickers, fill_value=0.0).to_numpy(dtype=float)
    price = (history.adj_close if history.raw_close is None else history.raw_close)[day]
    price = np.where(np.isnan(history.adj_close[day]), np.nan, price)
    gone = timeline.valuation.gone(day)
    wanted = choose(tickers.get_indexer(scores.index)[None], ((held > 0) & ~gone)[None], history, day, rule)[0]

    # What has no price to trade at stays out of the sums, as in a backtest; a purchase's share stays cash.
    priced = ~np.isnan(price)
    ledger = Ledger(timeline.valuation, day, rule)
    ledger.open_with(np.nan_to_num(held * price), cash)
    ledger.rebalance(equal_weights(wanted[None] & (priced | (held == 0))))
    # Rounding down buys less and sells more, so the cash always suffices.
    change = np.maximum(np.floor(np.nan_to_num(ledger.positions[0] / price - held) + 1e-9), -np.floor(held))
    change = np.where(wanted, change, -held)

    rows = np.flatnonzero(wanted | (held > 0))
    reason = np.select(
        [gone[rows], ~wanted[rows], ~priced[rows], held[rows] == 0, change[rows] != 0],
        ["no longer trades", reasons_to_sell(rows, scores, history, day), "no price today", BOUGHT, "rebalance"],
        reasons_to_keep(tickers[rows], scores, rule),
    )
    orders = pd.DataFrame(
        {
            "ticker": tickers[rows],
            "action": np.select([change[rows] < 0, (change[rows] > 0) | (held[rows] == 0)], ["sell", "buy"], "keep"),
            "shares": np.abs(change[rows]),
            "held": held[rows],
            "target": held[rows] + change[rows],
            "price": price[rows].round(4),
            "value": np.abs(change * price)[rows].round(2),
            "reason": np.where(
                (held[rows] == 0) & (change[rows] == 0) & priced[rows],
                f"{BOUGHT}, but not enough cash for a share",
                reason,
            ),
        }
    )
    if (held % 1 == 0).all():
        orders = orders.astype(dict.fromkeys(["shares", "held", "target"], int))
    return orders.sort_values(["action", "value"], ascending=False, ignore_index=True)


def _by_known_ticker(holdings: pd.Series, tickers: pd.Index) -> pd.Series:
    """Brokers write BRK.B as brk-b or BRK/B. A ticker that matches nothing could be a typo, so it is refused."""

    def spelling(names: pd.Index) -> pd.Index:
        return names.astype("str").str.upper().str.replace(r"[-/ ]", ".", regex=True)

    holdings = holdings[holdings > 0]
    known = dict(zip(spelling(tickers), tickers, strict=True))
    names = [
        name if name in tickers else known.get(key)
        for name, key in zip(holdings.index, spelling(holdings.index), strict=True)
    ]
    if unknown := [name for name, found in zip(holdings.index, names, strict=True) if found is None]:
        hint = suggestion(unknown[0], tickers)
        raise InputError(
            f"The holdings name {', '.join(unknown[:8])}, which the dataset does not have. "
            f"{hint if hint.startswith('Did') else ''} Mend or remove those rows."
        )
    return holdings.groupby(pd.Index(names, dtype="str")).sum()
