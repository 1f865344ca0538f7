"""The SEC's fails-to-deliver files, which give a stock's close on the days when some trade in it failed."""

from backtester.sources.fails.files import SERVICE, bytes_due, update
from backtester.sources.fails.securities import histories

__all__ = ["SERVICE", "bytes_due", "histories", "update"]
