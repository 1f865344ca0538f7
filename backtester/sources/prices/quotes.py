"""One symbol's price history, as stored.

By date: `adj_close`, `raw_close`, the vendor's `split`, `volume` in shares as traded, and `dividend` in dollars
a share as traded. The last two are NaN where unknown, and absent from older files.
"""

import numpy as np
import pandas as pd

from backtester.sources.store import last_close
from backtester.sources.web import Absent

FIRST_DAY = "2000-01-01"
DAYS_COMPARED = 20
SAME_PRICE = 0.02
IDLE_DAYS = 5
COLUMNS = ["adj_close", "raw_close", "split", "volume", "dividend"]


def quotes_table(
    days: pd.Index | pd.Series,
    adj_close: pd.Series,
    raw_close: pd.Series,
    split: pd.Series,
    volume: pd.Series | None = None,
    dividend: pd.Series | None = None,
) -> pd.DataFrame:
    """Every finished day that a vendor lists, even without a price: a blank shows that one is still to come."""
    columns = {"adj_close": adj_close, "raw_close": raw_close, "split": split.fillna(1.0)}
    columns |= {"volume": volume, "dividend": dividend}
    index = pd.DatetimeIndex(days, name="date").normalize().as_unit("ns")
    quotes = pd.DataFrame(columns, dtype=float).set_axis(index).sort_index(kind="stable")
    quotes = quotes[~quotes.index.duplicated()].loc[: last_close().tz_localize(None)]  # no unfinished day
    if quotes["adj_close"].isna().all():
        raise Absent
    return quotes


def without_blanks(quotes: pd.DataFrame) -> pd.DataFrame:
    """The days that have a price or a split."""
    return quotes[quotes["adj_close"].notna() | (quotes["split"] != 1)]


def without_padding(quotes: pd.DataFrame) -> pd.DataFrame:
    """Drop the bars that repeat the last close without a trade, where they end the history or fill a week.

    If the volume is unknown, one repeat at the end may be chance, and stays.
    """
    idle = quotes["raw_close"].diff().eq(0) & quotes["split"].eq(1) & ~quotes["volume"].gt(0)
    run = (~idle).cumsum()
    length = idle.groupby(run).transform("sum")
    trailing = run.eq(run.max()) & (quotes["volume"].eq(0) | length.gt(1))
    return quotes[~(idle & (trailing | length.ge(IDLE_DAYS)))]


def renewed(stored: pd.DataFrame | None, fresh: pd.DataFrame) -> pd.DataFrame:
    """`fresh`, plus the stored days that it lacks, moved onto its adjustment basis.

    Every dividend and split rescales a vendor's whole history, so two downloads never join as they are.
    Without shared days at the same traded prices they may not even be one company, and `stored` stands.
    """
    if stored is None:
        return fresh
    ratios = (fresh / stored)[["adj_close", "raw_close"]].replace([0, np.inf], np.nan).dropna()
    if ratios.empty or abs(ratios["raw_close"].tail(DAYS_COMPARED).median() - 1) > SAME_PRICE:
        raise Absent
    scale = ratios["adj_close"].reindex(stored.index).bfill().ffill()
    return fresh.combine_first(stored.assign(adj_close=stored["adj_close"] * scale))[list(fresh)]
