"""The periods of reported figures, and which two of them differ by a single quarter."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from backtester.data.filings import QUARTER_DAYS

SLACK_DAYS = 10  # filers spell one period's first and last days in several ways


class Span(NamedTuple):
    """A fact's own period. A balance starts where it ends."""

    start: date
    end: date

    @property
    def days(self) -> int:
        return (self.end - self.start).days


def quarter_shorter(span: Span, others: Iterable[Span]) -> Span | None:
    """The last of `others` that, taken from a year-to-date `span`, leaves its final quarter."""
    fits = [
        other
        for other in others
        if is_quarter((span.end - other.end).days) and abs((span.start - other.start).days) <= SLACK_DAYS
    ]
    return fits[-1] if fits and span.days > QUARTER_DAYS[1] else None


def is_quarter(days: int) -> bool:
    return QUARTER_DAYS[0] <= days <= QUARTER_DAYS[1]
