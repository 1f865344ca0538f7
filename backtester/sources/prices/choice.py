"""Which of the stored prices stand for a member, and which days the dataset keeps."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from backtester.data.checks.calendar import ENOUGH_TICKERS, NEARBY_DAYS
from backtester.sources.membership.members import Member
from backtester.sources.prices.false_jumps import Repair, repaired
from backtester.sources.prices.histories import days_priced, member_days, stored_history
from backtester.sources.prices.splice import SHORT_HOLE, priced, spliced
from backtester.sources.store import Store

Archives = Mapping[str, Mapping[str, pd.DataFrame]]  # quotes by source, the best first, and then by ticker

VENDORS = ("yahoo", "tiingo")
WITNESSES = ("tiingo", "wiki")  # fails-to-deliver prices know nothing of spin-offs
TOLERATED_BEHIND = 0.02  # of today's members
LATELY = pd.Timedelta(days=14)
THIN_DAY = 0.5  # of the companies priced on the days nearby


def member_quotes(
    store: Store, member: Member, calendar: pd.DatetimeIndex, archives: Archives
) -> tuple[pd.DataFrame | None, list[Repair]]:
    """The member's spliced history, if any source prices a day of it in the index, and the repairs made to it.

    The vendor that prices more of those days comes first, then the other, then the archives.
    """
    days = member_days(member, calendar)
    stored = {name: stored_history(name, store, member) for name in VENDORS}
    stored |= {name: archive.get(member.ticker) for name, archive in archives.items()}
    usable = {name: priced(quotes) for name, quotes in stored.items() if quotes is not None}
    repairs: list[Repair] = []
    if "yahoo" in usable:
        usable["yahoo"], repairs = repaired(usable["yahoo"], {n: usable[n] for n in WITNESSES if n in usable})

    counts = {name: count for name, quotes in usable.items() if (count := days_priced(quotes, days))}
    vendors = sorted((name for name in VENDORS if name in counts), key=lambda name: -counts[name])
    # A vendor that follows a company to its last days in the index knows best when it stopped trading.
    end = max((usable[name].index[-1] for name in vendors), default=None)
    until = end if end is not None and end >= days[-1] - SHORT_HOLE else None
    ranked = {name: usable[name] for name in vendors} | {n: usable[n].loc[:until] for n in archives if n in counts}
    if not ranked:
        return None, []
    quotes = spliced(ranked)
    return quotes, [r for r in repairs if r.date in calendar and quotes["source"].get(r.date) == "yahoo"]


def whole_days(prices: pd.DataFrame, members: list[Member], behind: set[str]) -> pd.DatetimeIndex:
    """The dates of the long table `prices`, less those on which much of the index would seem to have died.

    They end on the last day that nearly all living members have reached: those priced lately, and those
    `behind`, whose prices are yet to be renewed. A day that the sources omit for most companies goes too.
    """
    counts = prices["date"].value_counts().sort_index()
    before, after = (side.rolling(NEARBY_DAYS, 1).max() for side in (counts, counts[::-1]))
    usual = np.minimum(before, after[::-1])
    days = counts.index[(usual < ENOUGH_TICKERS) | (counts >= THIN_DAY * usual)]

    ends = prices.groupby("ticker")["date"].max()
    ends = ends[ends.index.isin([member.ticker for member in members if member.is_current])]
    living = ends[ends.index.isin(behind) | (ends >= ends.max() - LATELY)].sort_values()
    return days[days <= living.iloc[int(TOLERATED_BEHIND * len(living))]] if len(living) else days
