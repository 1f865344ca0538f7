"""Which of a dataset's tickers a broker's or a person's spelling stands for."""

import re

import pandas as pd

MIN_TYPO_LENGTH = 4  # nearly every shorter symbol is one letter from another


def known_as(symbols: pd.Series, tickers: pd.Index) -> pd.Series:
    """The ticker of each symbol, or missing. Brokers write BRK.B as brk-b, BRK/B or BRK B."""
    known = {_spelling(ticker): ticker for ticker in tickers}
    found = [symbol if symbol in tickers else known.get(_spelling(symbol)) for symbol in symbols]
    return pd.Series(found, symbols.index, dtype="str")


def near_miss(symbol: str, tickers: pd.Index) -> str | None:
    """A ticker that `symbol` is but for its punctuation, an exchange's name, or one slip of the hand."""
    written = _spelling(symbol)
    bare = {written.replace(".", ""), re.sub(r"^\w+:|^\W+|[.:][A-Z]+(?:\.EQUITY)?$|\W+$", "", written)}
    spellings = {ticker: _spelling(ticker) for ticker in tickers}
    alike = [ticker for ticker, right in spellings.items() if bare & {right, right.replace(".", "")}]
    if not alike and len(written) >= MIN_TYPO_LENGTH:
        alike = [ticker for ticker, right in spellings.items() if _one_slip_apart(written, right)]
    return alike[0] if alike else None


def _spelling(symbol: str) -> str:
    return re.sub(r"[-/ ]", ".", symbol.upper())


def _one_slip_apart(a: str, b: str) -> bool:
    """A letter changed, added or dropped, or two neighbours swapped."""
    while a and a[:1] == b[:1]:
        a, b = a[1:], b[1:]
    return a[1:] in (b[1:], b) or a == b[1:] or a[1::-1] + a[2:] == b
