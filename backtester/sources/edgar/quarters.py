"""What was known about one item, filing after filing, and the single quarters that follow from it."""

from datetime import date
from typing import NamedTuple

from backtester.data.filings import YEAR_DAYS
from backtester.sources.edgar.filings import Filing
from backtester.sources.edgar.xbrl import choose_tag
from backtester.sources.spans import Span, is_quarter, quarter_shorter

RECAST = 0.05  # a larger change to a published figure means that its scope has changed
# A spin-off takes a business out of these for past periods too. Net income and cash flow keep it.
CONTINUING_ONLY = ("revenue", "gross_profit", "operating_income")


class Figure(NamedTuple):
    value: float
    tag: str
    basis: int  # how many recasts had been seen when it was last stated


class ItemHistory:
    def __init__(self, item: str) -> None:
        self.item = item
        self.figures: dict[Span, Figure] = {}
        self.quarters: dict[date, float] = {}  # by end; for a balance, its value on that day
        self.years: dict[date, float] = {}
        self._stated_quarters: set[date] = set()
        self._basis = 0

    def update(self, filing: Filing, spans: list[Span]) -> None:
        """Take in what `filing` says about `spans`."""
        news = self._news(filing, spans)
        changed = {span for span in news if span in self.figures and self.figures[span].value != news[span][0]}
        if any(self._is_recast(self.figures[span], news[span][0]) for span in changed):
            self._basis += 1
        self.figures.update({span: Figure(value, tag, self._basis) for span, (value, tag) in news.items()})

        stated = {span.end: news[span][0] for span in news if span.days == 0 or is_quarter(span.days)}
        self.quarters.update(stated)
        self._stated_quarters.update(stated)
        for span in news:
            if YEAR_DAYS[0] <= span.days <= YEAR_DAYS[1]:
                self.years[span.end] = news[span][0]
            if span.end not in stated and (span in changed or span.end not in self._stated_quarters):
                self._subtract(span)
        # A nine-month figure that comes a year late still settles an unknown fourth quarter.
        for span in self.figures:
            if span.end not in self.quarters:
                self._subtract(span)

    def _news(self, filing: Filing, spans: list[Span]) -> dict[Span, tuple[float, str]]:
        news = {}
        for span in spans:
            figures = filing.figures[span]
            if tag := choose_tag(self.item, figures):
                # A note may give a kindred figure for an old period. That is no restatement.
                old = self.figures.get(span)
                if old is None or old.tag in figures or old.tag not in filing.tags:
                    news[span] = (figures[tag], tag)
        return news

    def _is_recast(self, old: Figure, value: float) -> bool:
        """A change to a figure from before the last recast is that same recast, reaching one more period."""
        return old.basis == self._basis and abs(value - old.value) > RECAST * abs(old.value)

    def _subtract(self, span: Span) -> None:
        """The last quarter of a year-to-date span: the span, less the one that ends a quarter earlier."""
        if (shorter := quarter_shorter(span, self.figures)) is None:
            return
        whole, part = self.figures[span], self.figures[shorter]
        if whole.basis != part.basis and (self.item in CONTINUING_ONLY or span.end in self.quarters):
            return
        if self.item != "revenue" or whole.value >= part.value:
            self.quarters[span.end] = whole.value - part.value
