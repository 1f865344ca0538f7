"""What a real account holds, from a typed list or a broker's export."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from backtester.data.schema import market_layout
from backtester.data.symbols import known_as, near_miss
from backtester.errors import InputError
from backtester.tables.reader import TOTAL, Source, read_table
from backtester.tables.table import Table

HOLDINGS = replace(
    market_layout(
        "holdings",
        ("ticker", "shares"),
        ticker=("symbol", "ticker_symbol", "symbol_cusip", "stock_symbol", "instrument", "financial_instrument"),
        shares=("quantity", "qty", "qty_quantity", "units", "position", "shares_held", "number_of_shares"),
    ),
    foreign=(
        *("trade_date", "transaction_date", "activity_date", "settlement_date", "settle_date", "date_time"),
        *("transaction_type", "trans_code", "action", "buy_sell", "ex_date", "date_sold", "proceeds"),
    ),
    section="Open Positions",
    part_title=r"(?i)(?:\.{3}|…|[x*]{3}-?|account\W*)\d{3,}",  # an account's number
    has_remarks=True,
)
_VALUE = ("current_value", "market_value", "mkt_val_market_value", "total_value", "position_value", "value", "equity")
_NAME = ("description", "investment_name", "security_description", "security_name", "name")
_KIND = ("asset_category", "asset_class", "asset_type", "security_type", "instrument_type", "type")
_DETAIL = ("data_discriminator", "level_of_detail")

_CASH = (
    r"\$?cash\$?|pending activity"
    r"|(?:\w+ )?cash (?:& cash|and cash|and money|balance|sweep|total).*|(?:total|brokerage|uninvested|futures) cash"
)
_CASH_SYMBOL = r"\*\*$|^[a-z]{3}xx$|^\$?usd$"
_CASH_NAME = r"money market|\bsweep\b|^cash$"
_COMPANY = r"\b(?:inc|corp|corporation|ltd|plc)\b"
_NO_STOCK = r"option|future|bond|warrant|forex|crypto|^(?:opt|fut|fop|war|cfd|call|put)$"
_FUND = r"\b(?:etf|etn|funds?|index)\b|etfs"


@dataclass(frozen=True)
class Holdings:
    shares: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))  # by ticker; negative if short
    cash: dict[str, float] = field(default_factory=dict)  # by the file's name for it
    left_alone: list[str] = field(default_factory=list)  # funds, options, and companies outside the dataset
    unread: list[str] = field(default_factory=list)  # the file's other tables


def read_holdings(source: Source, tickers: pd.Index) -> Holdings:
    """The shares held of `tickers`, and the cash. Lots and accounts add up, and a header alone is an empty book."""
    table = _positions(read_table(source, HOLDINGS))
    symbol, name, kind = _text(table, "ticker"), _text(table, *_NAME), _text(table, *_KIND)
    label = symbol.where(symbol.str.contains(r"\w"), name)
    value = table.first_of(_VALUE)
    numbers = table.numbers(["shares", value or "shares"])
    count = np.where(_has(_text(table, "side", "long_short"), "^s(?:hort)?$"), -np.abs(numbers[:, 0]), numbers[:, 0])
    amount = np.where(np.isnan(numbers[:, 1]), count, numbers[:, 1])

    ticker = known_as(symbol, tickers).mask(_has(kind, _NO_STOCK))
    is_known = ticker.notna().to_numpy()
    is_cash = _is_cash(label, name, count, amount, is_known) & ~((symbol == "CASH") & _has(name, _COMPANY)).to_numpy()
    is_stock = is_known & ~is_cash
    currency = _text(table, "currency", "currency_primary").str.upper()
    is_foreign = is_cash & ~currency.isin(["", _home_currency(currency, is_stock)]).to_numpy()
    label, is_cash = label.mask(is_foreign, label + " in " + currency), is_cash & ~is_foreign
    is_subtotal = is_cash & _has(label, "total") & (is_cash & ~_has(label, "total")).any()
    is_cash &= ~is_subtotal
    table.refuse(is_stock & np.isnan(count), "shares", "is empty. Give the number held, or remove the row.")
    is_other = ~is_stock & ~is_cash & ~is_subtotal & (count != 0)
    table.refuse(is_other & (label == "") & ~np.isnan(count), "ticker", "is empty. Fill it in, or remove the row.")
    for written in symbol[is_other & ~_has(kind, _NO_STOCK) & ~_has(name + " " + kind, _FUND)].unique():
        if meant := near_miss(written, tickers):
            table.refuse(
                symbol == written, "ticker", f"is not in the dataset. Did you mean '{meant}'? Mend or remove it."
            )

    shares = pd.Series(count, pd.Index(ticker, name="ticker"), name="shares")[is_stock]
    cash = pd.Series(amount, label)[is_cash].dropna().groupby(level=0).sum().to_dict()
    return Holdings(
        shares.sort_values().groupby("ticker").sum(),  # sorted, as a sum of floats depends on its order
        cash or _cash_beside(table),
        sorted({*label[is_other]} - {""}),
        [block.title or f"row {block.number}" for block in table.others],
    )


def _positions(table: Table) -> Table:
    """Without totals, and without lots where a summary row repeats them."""
    if _text(table, "report_date", "as_of", "as_of_date").replace("", None).nunique() > 1:
        raise InputError(f"{table.label} has the holdings of several dates. Keep those of the last.")
    symbol, detail = _text(table, "ticker"), _text(table, *_DETAIL)
    position = _text(table, "client_account_id", "account", "account_number") + " " + symbol
    repeats = _has(detail, "lot") & position.isin(position[_has(detail, "summary")]).to_numpy()
    label = symbol.where(symbol != "", _text(table, *table.cells.columns[:1]))
    return replace(table, cells=table.cells[~repeats & ~label.str.fullmatch(TOTAL).to_numpy()])


def _is_cash(label: pd.Series, name: pd.Series, count: np.ndarray, amount: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Whether each row is cash or a sweep fund. `known` is whether its symbol is one of the dataset's."""
    is_at_par = np.isnan(count) | np.isclose(amount, count, rtol=0.01)  # unlike an ETF of such a name
    is_sweep = is_at_par & ~known & (_has(label, _CASH_SYMBOL) | _has(name, _CASH_NAME))
    may_be_cash = ~known | (np.isnan(count) & ~np.isnan(amount))  # CASH is also a bank's ticker
    return is_sweep | (may_be_cash & _has(label, f"^(?:{_CASH})$"))


def _home_currency(currency: pd.Series, is_stock: np.ndarray) -> str:
    """That of the stocks; failing them, dollars if there are any."""
    named = currency[is_stock & (currency != "")]
    named = named if len(named) else currency[currency != ""]
    return "USD" if named.empty or (named == "USD").any() else named.mode()[0]


def _cash_beside(table: Table) -> dict[str, float]:
    """A statement in sections has its cash among the net assets."""
    for block in table.others:
        if block.title == "Net Asset Value" and "Current Total" in block.header:
            at = block.header.index("Current Total")
            cells = {number: row[at] for number, row in block.rows.items() if row[0] == "Cash" and len(row) > at}
            cash = replace(table, cells=pd.DataFrame({"cash": cells}, dtype="str")).numbers(["cash"])
            return {"Cash": float(np.nansum(cash))}
    return {}


def _text(table: Table, *headers: str) -> pd.Series:
    column = table.first_of(headers)
    return pd.Series(table.text(column) if column else "", table.cells.index).astype("str").fillna("")


def _has(text: pd.Series, pattern: str) -> np.ndarray:
    return np.array([bool(re.search(pattern, cell, re.IGNORECASE)) for cell in text], dtype=bool)
