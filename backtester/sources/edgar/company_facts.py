"""From EDGAR companyfacts files to `fundamentals` rows.

The filings are replayed in order. After each, every period whose figures are new or different gets a row
under that filing's date, so no row holds anything that was published later.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from joblib import Parallel, delayed

from backtester.data.schema import BALANCES, FLOWS, ITEMS
from backtester.sources.edgar.filings import Filing, filings_of, read_facts
from backtester.sources.edgar.quarters import ItemHistory
from backtester.sources.edgar.xbrl import PERIOD_SHARES, choose_tag
from backtester.sources.spans import SLACK_DAYS, Span

FEWEST_SHARES = 100_000  # fewer is a shell's count, or one given in millions
LARGEST_SPLIT = 100  # a count that grows more was tagged at the wrong scale
SHELL_SIZE = 0.01  # of the assets of the company that it becomes
SAME_COUNT = 1.5  # two share counts within this factor confirm each other
WITNESS_AGE = timedelta(days=400)  # so that one count at the wrong scale cannot rule out all later ones


class FactsFile(NamedTuple):
    """One registrant's file, and the day from which it speaks for the company (default: its first filing)."""

    path: Path
    since: date | None = None


def read_company_facts(path: str | Path) -> pd.DataFrame:
    """One companyfacts file (.json or .json.gz) as `fundamentals` rows, less the ticker.

    Flows are single quarters in US dollars, as first reported; a restatement is a later row under its own
    `filed`. A year whose last quarter cannot be worked out also has a row with `months` 12.
    """
    return read_company([FactsFile(Path(path).expanduser())])


def read_company(files: Sequence[FactsFile]) -> pd.DataFrame:
    """The rows of a company that has filed under each of these registrants in turn, oldest first."""
    filings: list[Filing] = []
    for path, since in files:
        own = _after_shell(read_facts(path, filings_of))
        if own := [filing for filing in own if filing.filed >= (since or date.min)]:
            filings = [filing for filing in filings if filing.filed < (since or own[0].filed)] + own
    return _replay(filings)


def read_companies(companies: Iterable[Sequence[FactsFile]], jobs: int = -1) -> Iterator[pd.DataFrame]:
    """`read_company` for each, in parallel and in order. A worker holds one company at a time."""
    return Parallel(n_jobs=jobs, return_as="generator")(delayed(read_company)(files) for files in companies)


def _replay(filings: list[Filing]) -> pd.DataFrame:
    items = {item: ItemHistory(item) for item in (*FLOWS, *BALANCES)}
    ends: set[date] = set()
    published: dict[tuple[date, int], dict[str, float]] = {}
    rows: dict[tuple[date, date, int], dict[str, float]] = {}
    counts: dict[date, float] = {}
    for filing in filings:
        filing, flows, balances = _reported_spans(filing, ends)
        if not flows and not balances:
            continue
        for item, history in items.items():
            history.update(filing, flows if item in FLOWS else balances)
        ends.update(span.end for span in (*flows, *balances))
        own_end = max(span.end for span in (*flows, *balances))
        shares = None if own_end in counts else _shares(filing, own_end, counts)
        for end in ends:
            with_year = end == own_end or (end, 12) in published
            for months, figures in _standing(items, end, with_year).items():
                count = {"shares": shares} if shares and end == own_end else {}
                if count or figures != published.get((end, months)):
                    published[end, months] = figures
                    rows.setdefault((end, filing.filed, months), {}).update(figures | count)
        if shares:
            counts[own_end] = shares

    keys = pd.DataFrame(list(rows), columns=["period_end", "filed", "months"])
    keys = keys.astype({"period_end": "datetime64[ns]", "filed": "datetime64[ns]", "months": int})
    table = keys.join(pd.DataFrame(list(rows.values()), columns=ITEMS, dtype=float))
    return table.sort_values(list(keys), ignore_index=True)


def _reported_spans(filing: Filing, ends: set[date]) -> tuple[Filing, list[Span], list[Span]]:
    """The filing with its period ends spelt as before, its flows' spans, and its balance sheets' days."""
    spelt = {
        end: end if end in ends else next((e for e in sorted(ends) if abs((e - end).days) <= SLACK_DAYS), end)
        for end in {span.end for span in filing.figures}
    }
    figures: dict[Span, dict[str, float]] = {}
    for span, stated in filing.figures.items():
        same = Span(span.start if span.days else spelt[span.end], spelt[span.end])
        figures[same] = stated | figures.get(same, {}) if same != span else figures.get(same, {}) | stated

    flows = [span for span in figures if span.days > 0 and any(choose_tag(i, figures[span]) for i in FLOWS)]
    days = [span for span in figures if span.days == 0]
    # Notes give cash, equity or assets on other days too: of a merger, or after the period's close.
    days = [span for span in days if choose_tag("total_assets", figures[span])] or days
    if flows:
        bounds = ends.union(*((span.start - timedelta(1), span.end) for span in flows))
        days = [span for span in days if span.end in bounds]
    return replace(filing, figures=figures), flows, days


def _standing(items: dict[str, ItemHistory], end: date, with_year: bool) -> dict[int, dict[str, float]]:
    """The figures now known for the period to `end`, by months."""
    quarter = {item: history.quarters[end] for item, history in items.items() if end in history.quarters}
    year = {item: items[item].years[end] for item in FLOWS if with_year and end in items[item].years}
    if all(item in quarter for item in year):
        return {3: quarter} if quarter else {}
    if any(item in quarter for item in FLOWS):
        return {3: quarter, 12: year}
    return {12: quarter | year}


def _shares(filing: Filing, end: date, earlier: dict[date, float]) -> float | None:
    """The cover's count or, where classes hide it, the statements'. One that another confirms comes first."""
    shortest_first = sorted((span for span in filing.figures if span.end == end), key=lambda span: span.days)
    stated = [
        next((filing.figures[span][tag] for span in shortest_first if tag in filing.figures[span]), 0)
        for tag in PERIOD_SHARES
    ]
    cover = filing.cover_shares or 0
    counts = [count for count in (cover, *stated) if count >= FEWEST_SHARES]
    previous = [earlier[max(earlier)]] if earlier and end - max(earlier) <= WITNESS_AGE else []
    # The statements' counts share one scale, right or wrong, so only the cover can bear out a leap.
    if previous and not any(_agree(cover, count) for count in stated):
        counts = [count for count in counts if count <= LARGEST_SPLIT * previous[0]]
    confirmed = [count for count in counts if sum(_agree(count, other) for other in counts + previous) > 1]
    return next(iter(confirmed or counts), None)


def _agree(one: float, other: float) -> bool:
    return max(one, other) < SAME_COUNT * min(one, other)


def _after_shell(filings: list[Filing]) -> list[Filing]:
    """Drop what a company set up for a merger filed before it had a business.

    Such filings have no revenue, and assets that vanish beside those of the first filing that has.
    """

    def largest(filing: Filing, item: str) -> float:
        periods = filing.figures.values()
        return max((figures[tag] for figures in periods if (tag := choose_tag(item, figures))), default=0)

    first = next((index for index, filing in enumerate(filings) if largest(filing, "revenue")), 0)
    early_assets = max((largest(filing, "total_assets") for filing in filings[:first]), default=0)
    if first and early_assets < SHELL_SIZE * largest(filings[first], "total_assets"):
        return filings[first:]
    return filings
