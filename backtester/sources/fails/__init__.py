"""The SEC's fails-to-deliver files, which give a stock's close on the days when some trade in it failed."""

from backtester.sources.fails.files import bytes_due, is_stored, update
from backtester.sources.fails.securities import histories

__all__ = ["bytes_due", "histories", "is_stored", "update"]
