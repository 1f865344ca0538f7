"""Orders for a real account, from the backtest's own policy and ledger."""

import numpy as np
import pandas as pd

from backtester.accounting.book import Book
from backtester.accounting.ledger import DUST, Account, Ledger
from backtester.accounting.quotes import lacks_traded_close, share_prices
from backtester.data.holdings import Holdings
from backtester.errors import InputError
from backtester.portfolio.policy import Policy
from backtester.portfolio.ranking import Ranking
from backtester.portfolio.reasons import Reason, reasons_to_keep, reasons_to_sell


def opening_cash(given: float | None, holdings: Holdings | None, capital: float) -> float:
    """The cash that is given, or else that among the holdings, or without holdings the capital."""
    if given is not None:
        if not 0 <= given < np.inf:
            raise InputError(f"cash should be 0 or more; got {given}.")
        return given
    if (cash := capital if holdings is None else sum(holdings.cash.values())) < 0:
        raise InputError(f"The holdings have {cash:,.2f} of cash, and loans are not supported. Give --cash, 0 or more.")
    return cash


def plan_orders(
    account: Account,
    policy: Policy,
    ranking: Ranking,
    shares: pd.Series,
    cash: float,
    companies: pd.Series,
    join: Book | None = None,
) -> pd.DataFrame:
    """What to buy, keep and sell at the last close, in whole shares, to reach the policy's weights or those of `join`.

    `shares` (held) and `companies` (an identifier that a company's share classes have in common) are by ticker.
    """
    history = account.valuation.history
    tickers, day = history.tickers, len(history.calendar) - 1
    held = shares.reindex(tickers, fill_value=0.0).to_numpy(dtype=float)
    price, gone = share_prices(history), account.valuation.gone(day)
    priced = ~np.isnan(price)
    for wrong, problem in (
        (held < 0, "The holdings are short {}, and shorts are not supported. Remove those rows."),
        (
            (held != 0) & ~priced & lacks_traded_close(history),
            "The holdings have {}, which cannot be valued without any raw_close. Add it to the prices.",
        ),
    ):
        if wrong.any():
            raise InputError(problem.format(", ".join(tickers[wrong][:8])))

    lead = _ranked_class(companies.reindex(tickers), ranking.section.member, gone)

    def by_company(amounts: np.ndarray) -> np.ndarray:
        return np.bincount(lead, amounts, minlength=len(tickers))

    owned = by_company(held * ~gone)
    weights = policy.weights(ranking, owned[None])[0] if join is None else by_company(_weights_now(join))
    wanted = weights[lead] != 0

    # What has no price to trade at stays out of the sums, as in a backtest; a purchase's share stays cash.
    frozen = (weights != 0) & (owned != 0) & (~account.valuation.priced[day] | (by_company(held * ~priced) != 0))
    worth = np.nan_to_num(held * price)
    opening = by_company(worth) * ~frozen
    ledger = Ledger(account, day)
    ledger.open_with(opening, cash)
    ledger.rebalance((weights * ~frozen / max(1 - weights[frozen].sum(), DUST))[None])
    money = _among_classes(ledger.positions[0] - opening, worth, lead)
    # Rounding down buys less and sells more, so the cash always suffices.
    change = np.maximum(np.floor(np.nan_to_num(money / price) + 1e-9), -np.floor(held))
    change = np.where(wanted, change, -held)

    rows = np.flatnonzero(((weights != 0) & (owned == 0)) | (held != 0))
    causes = [  # the first that applies counts
        (gone, Reason.NO_LONGER_TRADES),
        (~wanted, Reason.NOT_IN_BOOK if join else reasons_to_sell(lead[rows], ranking)),
        (~priced | frozen[lead], Reason.NO_PRICE_TODAY),
        ((held == 0) & (change == 0), Reason.BOOK_TOO_DEAR if join else Reason.TOO_DEAR),
        (held == 0, Reason.IN_BOOK if join else Reason.TOP_SCORE),
        (change != 0, Reason.REBALANCE),
        (wanted, Reason.IN_BOOK if join else reasons_to_keep(lead[rows], ranking, policy.selection)),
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


def _weights_now(book: Book) -> np.ndarray:
    """As prices have moved them since the last fill, or as ordered if that is still to come."""
    return book.weights[-1] if book.periods[-1].fill is None else book.ledger.weights[0]


def _ranked_class(companies: pd.Series, member: np.ndarray, gone: np.ndarray) -> np.ndarray:
    """For each ticker, the column of its company's share class that is in the universe, or else its own."""
    columns = np.arange(len(companies))
    of_company = pd.Series(np.where(member & ~gone, columns, np.nan)).groupby(companies.to_numpy()).transform("first")
    return np.where(of_company.isna() | gone, columns, of_company).astype(int)


def _among_classes(change: np.ndarray, worth: np.ndarray, lead: np.ndarray) -> np.ndarray:
    """Share each company's change, in money, among the classes held, in proportion to their worth."""
    total = np.bincount(lead, worth, minlength=len(lead))[lead]
    return change[lead] * np.divide(worth, total, out=(lead == np.arange(len(lead))) * 1.0, where=total != 0)
