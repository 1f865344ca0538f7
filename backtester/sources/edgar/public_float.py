"""Share counts worked out from the public float, for reports that give their count only class by class."""

from collections.abc import Sequence

import pandas as pd

from backtester.sources.edgar.company_facts import FEWEST_SHARES, FactsFile
from backtester.sources.edgar.filings import floats_of, read_facts
from backtester.sources.prices.shares import true_splits

PRICE_AGE = pd.Timedelta(days=7)
FLOAT_AGE = pd.Timedelta(days=915)  # eight months old when filed, it stands for a year, or two if one is missed
COUNT_DISTANCE = pd.Timedelta(days=100)  # between a float's day and a filed count that it is compared with
FLOAT_TO_ASSETS = (0.01, 100)  # beyond these it was tagged at the wrong scale
COUNT_TO_FLOAT = (0.8, 5)  # beyond these the two do not describe the same shares


def with_float_shares(reports: pd.DataFrame, quotes: pd.DataFrame, files: Sequence[FactsFile]) -> pd.DataFrame:
    """`reports`, with an estimate of `shares` in each period's first report that has none.

    shares = the latest float filed by then (dollars) / `raw_close` on the float's day x splits since. A float
    leaves out insiders, so it is scaled by count / float from the last time that the company gave both.
    """
    by_filing = reports.sort_values(["filed", "period_end"], ascending=[True, False], kind="stable")
    own = by_filing[by_filing["period_end"] == by_filing["period_end"].cummax()]
    counted = own["shares"].notna().groupby(own["period_end"]).cummax()
    counted |= own["shares"].notna().groupby([own["period_end"], own["filed"]]).transform("any")
    lacking = own[~counted].drop_duplicates("period_end")
    if lacking.empty or (floats := _floats(files, quotes, reports)).empty:
        return reports

    splits = true_splits(quotes, reports)

    def split_factor(days: pd.Series) -> pd.Series:
        return pd.Series([splits[splits.index <= day].prod() for day in days], days.index, dtype=float)

    floats["shares"] /= split_factor(floats["day"])
    counts = reports.dropna(subset="shares").sort_values("filed")
    counts = counts.assign(shares=counts["shares"] / split_factor(counts["filed"]))
    days = lacking["filed"]
    estimates = days.map(lambda day: _estimate(floats[floats["filed"] <= day], counts[counts["filed"] <= day], day))
    return reports.assign(shares=reports["shares"].fillna((estimates * split_factor(days)).round()))


def _floats(files: Sequence[FactsFile], quotes: pd.DataFrame, reports: pd.DataFrame) -> pd.DataFrame:
    """`day, filed, shares` by day: each believable float, in shares as traded on its day."""
    rows = [row for path, since in files for row in read_facts(path, floats_of) if row.filed >= (since or row.filed)]
    floats = pd.DataFrame(rows, columns=["day", "filed", "dollars"])
    floats = floats.astype({"day": "datetime64[ns]", "filed": "datetime64[ns]", "dollars": float})
    closes = quotes.loc[quotes["raw_close"] > 0, "raw_close"]
    price = closes.reindex(floats["day"], method="ffill", tolerance=PRICE_AGE).to_numpy()
    assets = reports.sort_values("period_end").groupby("filed")["total_assets"].last().dropna()
    size = floats["dollars"] / assets.reindex(floats["filed"], method="ffill").to_numpy()
    floats["shares"] = (floats["dollars"] / price).where(size.between(*FLOAT_TO_ASSETS))
    floats = floats[floats["shares"] >= FEWEST_SHARES]
    # A later filing may repeat an old day beside a new amount, so the first statement stands.
    return floats.sort_values(["day", "filed"]).drop_duplicates("day")


def _estimate(floats: pd.DataFrame, counts: pd.DataFrame, day: pd.Timestamp) -> float:
    """From what was filed by `day`, all on one split basis."""
    if floats.empty or day - floats["day"].iloc[-1] > FLOAT_AGE:
        return float("nan")
    latest = floats["shares"].iloc[-1]
    recent = counts.loc[day - counts["filed"] <= FLOAT_AGE, "shares"]
    if len(recent) and recent.iloc[-1] > COUNT_TO_FLOAT[1] * latest:  # the float of a minor class alone
        return float("nan")
    for float_day, floated in zip(floats["day"][::-1], floats["shares"][::-1], strict=True):
        distance = (counts["period_end"] - float_day).abs()
        if (distance <= COUNT_DISTANCE).any():
            scale = counts["shares"][distance.idxmin()] / floated
            if COUNT_TO_FLOAT[0] <= scale <= COUNT_TO_FLOAT[1]:
                return latest * scale
    return latest
