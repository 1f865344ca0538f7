"""How much of the index a dataset prices. The members that it lacks are mostly the dead ones."""

import math

import pandas as pd

from backtester.data.history import History


def coverage_by_year(history: History) -> pd.DataFrame:
    """By year: the mean number of members, the mean number priced, and the share of member-days covered."""
    daily = history.coverage()
    daily["covered"] = daily.pop("coverage") * daily["members"]
    yearly = daily.groupby(daily.index.year.rename("year")).mean()
    yearly["coverage"] = (yearly.pop("covered") / yearly["members"]).fillna(0.0)
    return yearly


def first_covered(coverage: pd.Series, min_coverage: float) -> pd.Timestamp | None:
    """The first date from which `coverage` never falls below the minimum again."""
    stays = coverage[::-1].cummin()[::-1] >= min_coverage
    return stays.idxmax() if stays.any() else None


def first_covered_day(history: History, min_coverage: float) -> pd.Timestamp | None:
    """The first trading day from which covered members / members stays at `min_coverage` (0..1) or above, if any."""
    return first_covered(history.coverage()["coverage"], min_coverage)


def percent_down(share: float) -> str:
    """Rounded down, so that a share under a limit never reads as the limit itself."""
    return f"{math.floor(1000 * share + 1e-9) / 10:g}%"
