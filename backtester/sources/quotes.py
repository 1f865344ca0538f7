"""One symbol's price history, as stored: by date, `adj_close`, `raw_close` and the vendor's `split`."""

from typing import Any

import numpy as np
import pandas as pd

from backtester.sources.store import last_close
from backtester.sources.web import Absent

FIRST_DAY = "2000-01-01"
DAYS_COMPARED = 20
SAME_PRICE = 0.02


def quotes_table(days: Any, adj_close: pd.Series, raw_close: pd.Series, split: pd.Series) -> pd.DataFrame:
    columns = {"adj_close": adj_close, "raw_close": raw_close, "split": split.fillna(1.0)}
    index = pd.DatetimeIndex(days, name="date").normalize().as_unit("ns")
    quotes = pd.DataFrame(columns, dtype=float).set_axis(index).sort_index(kind="stable")
    quotes = quotes[~quotes.index.duplicated()].loc[: last_close().tz_localize(None)]  # no unfinished day
    if quotes["adj_close"].isna().all():
        raise Absent
    return quotes[quotes["adj_close"].notna() | (quotes["split"] != 1)]


def renewed(stored: pd.DataFrame | None, fresh: pd.DataFrame) -> pd.DataFrame:
    """`fresh`, plus the stored days that it lacks, moved onto its adjustment basis.

    Every dividend and split rescales a vendor's whole history, so two downloads never join as they are.
    Without shared days at the same traded prices they may not even be one company, and `stored` stands.
    """
    if stored is None:
        return fresh
    ratios = (fresh / stored).replace([0, np.inf], np.nan).dropna()
    if ratios.empty or abs(ratios["raw_close"].tail(DAYS_COMPARED).median() - 1) > SAME_PRICE:
        raise Absent
    scale = ratios["adj_close"].reindex(stored.index).bfill().ffill()
    return fresh.combine_first(stored.assign(adj_close=stored["adj_close"] * scale))[list(fresh)]
