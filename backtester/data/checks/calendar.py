"""The dates of the prices are taken as the trading calendar. These are the cases where they cannot be."""

import numpy as np
import pandas as pd

from backtester.data.spacing import why_not_daily

ENOUGH_TICKERS = 10
NEARBY_DAYS = 5
STRAY_SHARE = 0.1


def calendar_faults(closes: pd.DataFrame) -> list[str]:
    """A message for each fault in the dates of `closes` (dates x tickers).

    A date is stray if it prices at most `STRAY_SHARE` of the tickers that the `NEARBY_DAYS` on each side do.
    """
    dates, faults = closes.index, []
    if spacing := why_not_daily(dates):
        faults.append(
            f"The prices are {spacing}, but fills, interest and Sharpe ratios all count trading days. "
            "Give daily closes, or remove the dates that lack them."
        )
    priced = pd.Series(len(closes.columns) - np.isnan(closes.to_numpy()).sum(axis=1), dates)
    before, after = (side.rolling(NEARBY_DAYS, 1).max() for side in (priced, priced[::-1]))
    usual = np.minimum(before, after[::-1])
    usual.iloc[-1] = before.iloc[-1]  # a half-updated last day would give picks from a handful
    if len(stray := dates[(usual >= ENOUGH_TICKERS) & (priced <= STRAY_SHARE * usual)]):
        faults.append(
            f"Only {priced[stray[0]]} of about {usual[stray[0]]:.0f} tickers have a price on {stray[0]:%Y-%m-%d}"
            f"{f', and {len(stray) - 1} more dates are like it' * (len(stray) > 1)}. Orders on such a day would lapse. "
            "If the market was closed, remove its rows from prices; if not, add the missing ones."
        )
    return faults
