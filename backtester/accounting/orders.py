"""Orders for a real account, from the backtest's own policy and ledger."""

import numpy as np
import pandas as pd

from backtester.accounting.ledger import Account, Ledger
from backtester.errors import InputError, suggestion
from backtester.portfolio.policy import Policy
from backtester.portfolio.ranking import Ranking
from backtester.portfolio.reasons import Reason, reasons_to_keep, reasons_to_sell


def plan_orders(account: Account, policy: Policy, ranking: Ranking, holdings: pd.Series, cash: float) -> pd.DataFrame:
    """What to buy, keep and sell at the last close, in whole shares. `holdings` has shares by ticker."""
    history = account.valuation.history
    tickers, day = history.tickers, len(history.calendar) - 1
    held = _by_known_ticker(holdings, tickers).reindex(tickers, fill_value=0.0).to_numpy(dtype=float)
    price = (history.adj_close if history.raw_close is None else history.raw_close)[day]
    price = np.where(np.isnan(history.adj_close[day]), np.nan, price)
    gone = account.valuation.gone(day)
    wanted = policy.weights(ranking, (held * ~gone)[None])[0] != 0

    # What has no price to trade at stays out of the sums, as in a backtest; a purchase's share stays cash.
    priced = ~np.isnan(price)
    ledger = Ledger(account, day)
    ledger.open_with(np.nan_to_num(held * price), cash)
    ledger.rebalance(policy.weighting(wanted[None] & (priced | (held == 0)), ranking))
    # Rounding down buys less and sells more, so the cash always suffices.
    change = np.maximum(np.floor(np.nan_to_num(ledger.positions[0] / price - held) + 1e-9), -np.floor(held))
    change = np.where(wanted, change, -held)

    rows = np.flatnonzero(wanted | (held > 0))
    causes = [  # the first that applies counts
        (gone, Reason.NO_LONGER_TRADES),
        (~wanted, reasons_to_sell(rows, ranking)),
        (~priced, Reason.NO_PRICE_TODAY),
        ((held == 0) & (change == 0), Reason.TOO_DEAR),
        (held == 0, Reason.TOP_SCORE),
        (change != 0, Reason.REBALANCE),
        (wanted, reasons_to_keep(rows, ranking, policy.selection)),
    ]
    orders = pd.DataFrame(
        {
            "ticker": tickers[rows],
            "action": np.select([change[rows] < 0, (change[rows] > 0) | (held[rows] == 0)], ["sell", "buy"], "keep"),
            "shares": np.abs(change[rows]),
            "held": held[rows],
            "target": held[rows] + change[rows],
            "price": price[rows].round(4),
            "value": np.abs(change * price)[rows].round(2),
            "reason": np.select(
                [applies[rows] for applies, _ in causes], [np.array(why, str) for _, why in causes], ""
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
