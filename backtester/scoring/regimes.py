"""The Nasdaq's regimes, walked forward: each day is classed by a fit on earlier days alone."""

from functools import partial
from itertools import pairwise

import pandas as pd

from backtester.clustering.regimes import MIN_DAYS, RegimeFits, describe_days
from backtester.runtime.context import Context
from backtester.runtime.workers import Workers
from backtester.scoring.timeline import Timeline

REGIMES = 3


def walk_regimes(
    timeline: Timeline,
    decisions: pd.DatetimeIndex,
    context: Context,
    workers: Workers,
    until: pd.Timestamp | None = None,
) -> pd.Series | None:
    """Each day's regime from the first of `decisions` on, by centres fitted once a quarter on the days before.

    There is no refit after `until`.
    NaN until there are enough days to fit, and on days without a Nasdaq close. None without a daily series.
    """
    if timeline.why_unusable("nasdaq"):
        return None
    days = describe_days(timeline.history.market["nasdaq"])
    refits = timeline.schedule.quarter_days
    refits = refits[refits.slice_indexer(timeline.schedule.last_refit(decisions[0]), until)]
    cuts = [*days.index.searchsorted(refits), len(days)]
    spans = [(start, end) for start, end in pairwise(cuts) if MIN_DAYS <= start < end]
    regimes = list(workers.map(partial(_classify, context), days, spans, "Regimes"))
    calendar = timeline.calendar[timeline.calendar >= decisions[0]].rename("date")
    return pd.concat(regimes).reindex(calendar) if regimes else pd.Series(None, calendar, dtype="str", name="regime")


def _classify(context: Context, days: pd.DataFrame, span: tuple[int, int]) -> pd.Series:
    start, end = span
    return RegimeFits.on(days.iloc[:start], [REGIMES], context).classify(days.iloc[start:end], REGIMES)
