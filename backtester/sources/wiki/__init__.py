"""Quandl's WIKI table: public-domain daily prices of 3,199 symbols, frozen in March 2018."""

from backtester.sources.wiki.archive import LAST_DAY, SERVICE, bytes_due, update
from backtester.sources.wiki.owners import histories

__all__ = ["LAST_DAY", "SERVICE", "bytes_due", "histories", "update"]
