"""Delistings that would pay what nobody got, or end a company that went on trading."""

from collections.abc import Iterator

import pandas as pd

from backtester.data.history import MAX_GAP_DAYS

MAX_RETURN = 1.0  # the last price already holds nearly all of a takeover's premium


def delisting_faults(delistings: pd.DataFrame, closes: pd.DataFrame) -> Iterator[str]:
    for ticker, date, gain in delistings[["ticker", "date", "return"]].itertuples(index=False):
        row = f"delistings, the row of {ticker} on {date:%Y-%m-%d}"
        if gain >= MAX_RETURN:
            yield (
                f"{row}: a return of {gain:g} would pay {1 + gain:g} times the last price. "
                f"If {gain:g}% is meant, write {gain / 100:g}. If holders did get that much, give it as the last "
                "price, with a return of 0."
            )
        later = closes[ticker][date:].dropna() if ticker in closes else pd.Series()
        if later.diff().fillna(0).ne(0).sum() > MAX_GAP_DAYS:  # a vendor may repeat the last price for months
            yield (
                f"{row}: its prices go on until {later.index[-1]:%Y-%m-%d}, and would be dropped. Correct the date or "
                f"remove the row; if another company took the symbol, call the earlier one {ticker}~{date.year}."
            )
