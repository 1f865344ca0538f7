"""Orders for a real account, from the backtest's own policy and ledger."""

import numpy as np
import pandas as pd

from backtester.accounting.book import Book
from backtester.accounting.ledger import DUST, Account, Ledger
from backtester.accounting.quotes import lacks_traded_close, share_prices
from backtester.data.holdings import Holdings
from backtester.errors import InputError
from backtester.portfolio.limits import funded
from backtester.portfolio.policy import Policy
from backtester.portfolio.ranking import Ranking
from backtester.portfolio.reasons import Reason, reason_to_open, reasons_to_close, reasons_to_keep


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

    A short sale is a `sell` to a negative target, and `cash` includes earlier ones' proceeds.
    `shares` (held) and `companies` (an identifier that a company's share classes have in common) are by ticker.
    """
    history = account.valuation.history
    tickers, day = history.tickers, len(history.calendar) - 1
    held = shares.reindex(tickers, fill_value=0.0).to_numpy(dtype=float)
    price, gone = share_prices(history), account.valuation.gone(day)
    priced = ~np.isnan(price)
    if (unvalued := (held != 0) & ~priced & lacks_traded_close(history)).any():
        raise InputError(
            f"The holdings have {', '.join(tickers[unvalued][:8])}, which cannot be valued without any raw_close. "
            "Add it to the prices."
        )
    worth = np.nan_to_num(held * price)
    if (value := worth.sum() + cash) <= 0 and (held < 0).any():
        raise InputError(f"The account is worth {value:,.2f}. Give --cash, with the proceeds of its short sales.")

    lead = _ranked_class(companies.reindex(tickers), ranking.section.member, gone)

    def by_company(amounts: np.ndarray) -> np.ndarray:
        return np.bincount(lead, amounts, minlength=len(tickers))

    owned = by_company(held * ~gone)
    before = by_company(worth) / max(value, DUST) + DUST * np.sign(owned)  # so that an unpriced holding counts too
    weights = policy.weights(ranking, before[None])[0] if join is None else by_company(_weights_now(join))
    wanted = weights[lead] != 0

    # What has no price to trade at stays out of the sums, as in a backtest; a purchase's share stays cash.
    frozen = (weights != 0) & (owned != 0) & (~account.valuation.priced[day] | (by_company(held * ~priced) != 0))
    opening = by_company(worth) * ~frozen
    ledger = Ledger(account, day)
    ledger.open_with(opening, cash)
    ledger.rebalance(_without(weights, frozen, np.inf if join else policy.max_weight))
    money = _among_classes(ledger.positions[0] - opening, worth, lead)
    # Rounding down buys less and sells more, so the cash always suffices.
    change = np.floor(np.nan_to_num(money / price) + 1e-9)
    change = np.where((weights[lead] > 0) & (held > 0), np.maximum(change, -np.floor(held)), change)
    change = np.where(wanted, change, -held)

    rows = np.flatnonzero(((weights != 0) & (owned == 0)) | (held != 0))
    causes = [  # the first that applies counts
        (gone, Reason.NO_LONGER_TRADES),
        (~wanted, Reason.NOT_IN_BOOK if join else reasons_to_close(lead[rows], held[rows], ranking, policy)),
        (~priced | frozen[lead], Reason.NO_PRICE_TODAY),
        ((held == 0) & (change == 0), Reason.BOOK_TOO_DEAR if join else Reason.TOO_DEAR),
        (held * weights[lead] <= 0, Reason.IN_BOOK if join else list(map(reason_to_open, weights[lead[rows]]))),
        (change != 0, Reason.REBALANCE),
        (wanted, Reason.IN_BOOK if join else reasons_to_keep(lead[rows], held[rows], ranking, policy)),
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


def _without(weights: np.ndarray, frozen: np.ndarray, max_weight: float) -> np.ndarray:
    """The weights of the rest of the account, as one row: each side's other companies take the frozen ones' share."""
    rest = np.zeros(len(weights))
    for sign in (1, -1):
        side = np.maximum(sign * weights, 0)
        size = max(side.sum(), sign)  # a long side under 1 shares it with cash
        rest += sign * np.minimum(side * ~frozen * size / max(size - side[frozen].sum(), DUST), max_weight)
    return funded(rest[None])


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
