"""What a fetch of the S&P 500 ends with: how complete the dataset is, and how much bias remains."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from backtester.data.checks.run_faults import run_faults
from backtester.data.coverage import coverage_by_year, first_covered, first_covered_day
from backtester.data.dataset import Dataset
from backtester.data.history import History
from backtester.defaults import MAX_AGE_DAYS, MIN_COVERAGE
from backtester.sources import fails, wiki
from backtester.sources.assembly import Assembled
from backtester.sources.prices.false_jumps import Repair
from backtester.sources.store import Outcome
from backtester.sources.tiingo import QUOTA_SPENT, TOKEN_VARIABLE
from backtester.wording import listed

FEWEST_DAYS_COMPARED = 20
REPORT_LASTS = pd.Timedelta(days=MAX_AGE_DAYS)
ARCHIVE_YEARS = {wiki.SERVICE: slice(None, 2018), fails.SERVICE: slice(2018, None)}


class FundGap(NamedTuple):
    """Yearly growth of our members and of RSP, the fund that holds them all at equal weights."""

    start: pd.Timestamp
    end: pd.Timestamp
    members: float
    fund: float

    @property
    def gap(self) -> float:
        return self.members - self.fund


@dataclass(frozen=True, repr=False)
class Fetched:
    folder: Path
    outcomes: list[Outcome]
    coverage: pd.DataFrame  # by year: members, priced, coverage, and the share `reporting`
    honest_start: pd.Timestamp | None  # from which prices cover 90% of the members
    reports_start: pd.Timestamp | None  # from which reports do as well
    fund_gaps: list[FundGap]  # over all days, and from the honest start
    unpriced: list[str]
    repairs: pd.DataFrame  # ticker, date, the return that it `was` and is `now`, and by which `source`
    left_out: dict[str, str]  # by ticker, what and why
    faults: list[str]  # any that would stop a run
    inferred_splits: pd.DataFrame  # ticker, date, ratio: those that no source recorded

    @classmethod
    def of(
        cls, folder: Path, outcomes: list[Outcome], dataset: Dataset, assembled: Assembled, fund: pd.Series | None
    ) -> Self:
        history = History.of(dataset)
        start = first_covered_day(history, MIN_COVERAGE)
        reporting = _share_reporting(history, dataset.fundamentals)
        starts = sorted({history.calendar[0], start or history.calendar[0]})
        gaps = [] if fund is None else [fund_gap(history, fund.loc[day:]) for day in starts]
        never_priced = np.isnan(history.adj_close).all(axis=0) & history.members.any(axis=0)
        return cls(
            folder,
            outcomes,
            coverage_by_year(history).assign(reporting=reporting.groupby(reporting.index.year).mean()),
            start,
            first_covered(reporting, MIN_COVERAGE),
            [gap for gap in dict.fromkeys(gaps) if gap],
            list(history.tickers[never_priced]),
            assembled.tables.get("repairs", pd.DataFrame(columns=["ticker", *Repair._fields])).reset_index(drop=True),
            assembled.left_out,
            list(run_faults(dataset)),
            _inferred_splits(dataset.splits, assembled.tables["sources"]),
        )

    @property
    def complete(self) -> bool:
        """Whether every service answered. A spent Tiingo quota is the normal course, and no failure."""
        return not any(outcome.failed or outcome.stopped not in ("", QUOTA_SPENT) for outcome in self.outcomes)

    def __repr__(self) -> str:
        lines = [
            *map(str, self.outcomes),
            "",
            f"Wrote {self.folder}",
            "",
            "Year  Members  Priced  With reports",
        ]
        for year, row in self.coverage.iterrows():
            lines.append(f"{year}  {row['members']:7.0f}  {row['coverage']:6.1%}  {row['reporting']:12.1%}")
        lines.append("")
        if self.unpriced:
            lines.append(f"Members without prices ({len(self.unpriced)}): {listed(self.unpriced)}")
            if not any(outcome.service == "Tiingo" for outcome in self.outcomes):
                lines.append(f"Tiingo has many dead companies: set {TOKEN_VARIABLE} to a free token and run again.")
        lines += [*self._changes(), *self._costs(), *self._starts(), *self._bias()]
        if not self.complete:
            lines.append("Some downloads failed. Run this again to fetch just those.")
        return "\n".join(lines)

    def _changes(self) -> list[str]:
        repairs = [f"{r.ticker} {r.date:%Y-%m-%d} ({r.was:+.0%} to {r.now:+.0%})" for r in self.repairs.itertuples()]
        splits = [f"{s.ticker} {s.date:%Y-%m-%d} ({s.ratio:.3g})" for s in self.inferred_splits.itertuples()]
        lists = {
            "False jumps repaired, all in repairs.csv": repairs,
            "Splits inferred from the fails-to-deliver prices, which a crash can resemble": splits,
            "Left out": [f"{ticker} [{why}]" for ticker, why in self.left_out.items()],
            "Faults that will stop a run": self.faults,
        }
        return [f"{title} ({len(names)}): {listed(names)}" for title, names in lists.items() if names]

    def _costs(self) -> list[str]:
        """For each archive that could not be had whole, the years in which it would have priced dead companies."""
        lines = []
        for outcome in self.outcomes:
            if outcome.service in ARCHIVE_YEARS and (outcome.unfinished or outcome.absent):
                shares = self.coverage["coverage"].loc[ARCHIVE_YEARS[outcome.service]]
                if len(short := shares[shares < 1]):
                    lost = ", ".join(map(str, short.index[short < MIN_COVERAGE]))
                    lines.append(
                        f"{outcome.service} could not be had in full, which costs dead companies' prices in "
                        f"{short.index[0]} to {short.index[-1]}. Years under {MIN_COVERAGE:.0%}: {lost or 'none'}."
                    )
        return lines

    def _starts(self) -> list[str]:
        level = f"{MIN_COVERAGE:.0%} of members"
        if self.faults:
            return ["No backtest can start until the faults above are gone. Other sources or a later --start may help."]
        if self.honest_start is None:
            return [f"No backtest can honestly start yet: prices cover under {level} on the last day."]
        reports = f"do so from {self.reports_start:%Y-%m-%d}" if self.reports_start else "cover fewer"
        return [
            f"A backtest can honestly start on {self.honest_start:%Y-%m-%d}: prices cover {level} from then.",
            f"Reports, which a strategy on fundamentals needs, {reports}.",
        ]

    def _bias(self) -> list[str]:
        if not self.fund_gaps:
            return ["Survivorship bias is unmeasured: too few days have prices for both the members and RSP."]
        return ["Survivorship bias left, as our equal-weight members against RSP (whose fee is about 0.2%):"] + [
            f"  {gap.start:%Y-%m-%d} to {gap.end:%Y-%m-%d}: "
            f"{gap.members:.1%} against {gap.fund:.1%} a year, a gap of {gap.gap:+.1%}"
            for gap in self.fund_gaps
        ]


def fund_gap(history: History, fund: pd.Series) -> FundGap | None:
    """Rebalanced once a quarter, like the fund: doing so daily would add a return of its own."""
    fund = fund.reindex(history.calendar).dropna()
    if len(fund) < FEWEST_DAYS_COMPARED:
        return None
    days = history.calendar.get_indexer(fund.index)
    quarter_starts = days[~fund.index.to_period("Q").duplicated()]
    growth = 1.0
    for first, last in zip(quarter_starts, [*quarter_starts[1:], days[-1]], strict=True):
        closes = pd.DataFrame(history.adj_close[first : last + 1, history.universe(first)]).ffill()
        growth *= (closes.iloc[-1] / closes.iloc[0]).mean() if closes.size else 1.0
    start, end = fund.index[[0, -1]]
    power = 365.25 / (end - start).days
    return FundGap(start, end, growth**power - 1, (fund.iloc[-1] / fund.iloc[0]) ** power - 1)


def _inferred_splits(splits: pd.DataFrame, spans: pd.DataFrame) -> pd.DataFrame:
    sparse = splits.merge(spans[spans["source"] == "fails"], on="ticker")
    return sparse.loc[sparse["date"].between(sparse["first"], sparse["last"]), list(splits)]


def _share_reporting(history: History, fundamentals: pd.DataFrame) -> pd.Series:
    """By day, the share of members with a report that is known and has not expired."""
    has_report = np.zeros_like(history.members)
    known = history.calendar.searchsorted(fundamentals["filed"], "right")
    expired = history.calendar.searchsorted(fundamentals["period_end"] + REPORT_LASTS, "right")
    for first, last, column in zip(known, expired, history.tickers.get_indexer(fundamentals["ticker"]), strict=True):
        has_report[first:last, column] = True
    members = np.maximum(history.members.sum(axis=1), 1)
    return pd.Series((has_report & history.members).sum(axis=1) / members, history.calendar)
