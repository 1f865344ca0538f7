"""A dataset's checkup, as text."""

import textwrap
from collections.abc import Iterator

from backtester.data.checks.checkup import Checkup
from backtester.data.dataset import Dataset

_HEADINGS = {
    "jump": "Jumps that may be unapplied splits",
    "split": "Splits on which raw_close and the splits table disagree",
    "share count": "Odd share counts",
    "stale price": "Stale prices",
}


def checkup_text(checkup: Checkup, min_coverage: float, everything: bool) -> str:
    """Long lists are cut short, unless `everything` is wanted."""
    lines: list[str] = []
    if checkup.dataset is not None:
        lines += _coverage(checkup, checkup.dataset, min_coverage)
        lines += _gaps(checkup, checkup.dataset, None if everything else 200)
        lines += _blemishes(checkup, None if everything else 100)
    if checkup.unused:
        lines.append(_section("Files and columns that were not used", checkup.unused, len(checkup.unused), None))
    if checkup.passed:
        lines.append(
            "No faults." + " What is listed above may be real, and stops no run." * bool(len(checkup.blemishes))
        )
    else:
        lines += [f"Faults, which stop a run ({len(checkup.faults)})", *(f"  {f}" for f in checkup.faults)]
    return "\n".join(lines)


def _coverage(checkup: Checkup, dataset: Dataset, minimum: float) -> Iterator[str]:
    yield f"{dataset.summary}\n"
    yield "Coverage by year (a price in the last five days counts)\n  year  members  priced  coverage"
    for year, members, priced, share in checkup.coverage[["members", "priced", "coverage"]].itertuples():
        yield f"  {year}  {members:7.0f}  {priced:6.0f}  {share:8.1%}"
    if dataset.membership is None:
        yield "Without a membership table every priced ticker is a member: missing companies cannot be seen.\n"
    elif checkup.covered_from is None:
        yield f"Coverage ends below {minimum:.0%}. Add prices, or end a backtest earlier.\n"
    else:
        yield f"Coverage stays at or above {minimum:.0%} from {checkup.covered_from:%Y-%m-%d}.\n"


def _gaps(checkup: Checkup, dataset: Dataset, limit: int | None) -> Iterator[str]:
    lists = {"Members without prices": checkup.without_prices}
    if len(dataset.fundamentals):
        lists["Members without reports"] = checkup.without_reports
    else:
        yield "No member has reports: there are no fundamentals to read.\n"
    lists |= {f"Tickers in {table} that match nothing": names for table, names in checkup.unmatched.items()}
    for heading, tickers in lists.items():
        if tickers:
            names = textwrap.wrap(" ".join(tickers[:limit]), 100, break_on_hyphens=False)
            yield _section(heading, names, len(tickers), limit)


def _blemishes(checkup: Checkup, limit: int | None) -> Iterator[str]:
    for kind, heading in _HEADINGS.items():
        found = checkup.blemishes[checkup.blemishes["kind"] == kind]
        if len(found):
            rows = [f"{row.ticker:<10} {row.date:%Y-%m-%d}  {row.detail}" for row in found[:limit].itertuples()]
            yield _section(heading, rows, len(found), limit)


def _section(heading: str, lines: list[str], count: int, limit: int | None) -> str:
    if limit is not None and count > limit:
        lines = [*lines, f"and {count - limit:,} more; --all lists them"]
    return "\n  ".join([f"{heading} ({count:,})", *lines]) + "\n"
