"""Downloads from WRDS: CRSP's daily stocks with their delistings, names and S&P 500 list, and Compustat's quarters."""

from backtester.sources.importing.wrds.joining import read

__all__ = ["read"]
