"""A risk-free rate that is not an annual decimal. It stops a run, not `Dataset.read`."""

from collections.abc import Iterator

import pandas as pd

from backtester.data.dataset import Dataset

DAILY_RATES = (0.01 / 252, 0.17 / 252)  # 1% to 17% a year
NEAR_ZERO_YEARS = [*range(1931, 1948), *range(2008, 2017), *range(2020, 2023)]  # when US bills paid as little
POINT = 0.0099  # a percentage point, less rounding
ENOUGH_STEPS = 20


def rate_faults(dataset: Dataset) -> Iterator[str]:
    """A message if the market table's rate is by the day or in percent, as far as its header and values tell."""
    market = dataset.market
    if "risk_free" not in market:
        if "rf" in market:
            yield (
                f"market: RF ({market['rf'].dropna().iloc[-1]:g} at its end) looks like Ken French's rate, in percent "
                "a day. If it is, multiply it by 2.52. Once it is the annual rate as a decimal, name it risk_free."
            )
        return
    rate = market["risk_free"].dropna()
    telling = rate[~rate.index.year.isin(NEAR_ZERO_YEARS)]
    if rate.between(0, DAILY_RATES[1]).all() and telling.median() >= DAILY_RATES[0]:
        yield (
            f"market: risk_free is typically {telling.median():.2g}, which looks like a daily rate. Multiply it by "
            "252. If the annual rate really was so low, remove the column."
        )
    steps = rate.diff().abs()[rate.index.diff() <= pd.Timedelta(days=4)]
    is_quoted = rate.round(3).equals(rate)  # as rates in percent are
    if is_quoted and len(steps) >= ENOUGH_STEPS and (share := (steps >= POINT).mean()) > 0.1:
        yield (
            f"market: risk_free moves by 0.01 or more on {share:.0%} of days, which looks like percent. "
            "Give the annual rate as a decimal: divide the column by 100."
        )
