"""What the report's search knows of every company: its ranks, its peer groups, and when it was held."""

import base64
import math
import zlib

import numpy as np
import pandas as pd

from backtester.diagnostics import GROUP
from backtester.evaluation.contributors import summed
from backtester.portfolio.reasons import Reason
from backtester.record import Record
from backtester.report.details import RunDetails
from backtester.report.picker import PeriodWithPeers

# Limits, which keep the report small whatever the size of the run. The page says where one applies.
RANKS = 600_000
SPELLS = 100_000


class Lookup(Record):
    """Companies are places among the history's tickers. Each array is `packed`."""

    dates: list[str]  # the decisions that have ranks here
    decisions: int  # those left out too
    scored: list[int]  # by date
    group_names: list[str]
    reasons: list[str]
    integers: dict[str, str]
    floats: dict[str, str]  # none without contributions


def lookup(
    details: RunDetails,
    equity: pd.Series,
    scores: pd.DataFrame,
    trades: pd.DataFrame,
    contributions: pd.DataFrame | None,
) -> Lookup:
    tickers, decided = pd.Index(details.companies[0]), pd.DatetimeIndex([view.date for view in details.quarters])
    shown = np.array([isinstance(view, PeriodWithPeers) for view in details.quarters])
    shown[:: -max(math.ceil(len(scores) / RANKS), 1)] = True
    scores = scores.dropna(subset="score").assign(company=lambda table: tickers.get_indexer(table["ticker"]))
    ever_scored = np.bincount(scores["company"], minlength=len(tickers))
    scores = scores[scores["date"].isin(decided[shown])]
    cells = scores["company"].to_numpy(), decided[shown].get_indexer(scores["date"])
    ranks, groups = np.zeros((2, len(tickers), shown.sum()), dtype=int)  # 0 for none
    ranks[cells] = scores.groupby("date").cumcount() + 1  # the table has the best first
    codes, group_names = pd.factorize(scores.get(GROUP, pd.Series(np.nan, scores.index)), sort=True)
    groups[cells] = codes + 1

    every = _spells(trades)
    company = tickers.get_indexer(every["ticker"])
    counts = np.bincount(company, minlength=len(tickers))
    each = len(every) if len(every) <= SPELLS else max(SPELLS // np.count_nonzero(counts), 1)
    listed = (every.groupby("ticker").cumcount(ascending=False) < each).to_numpy()
    spells, (reason, reasons) = every[listed], pd.factorize(every["reason"][listed])
    integers = {
        **{"rank": ranks, "group": groups, "timesScored": ever_scored, "timesHeld": counts},
        **{"company": company[listed], "short": spells["short"], "reason": reason},
        **{name: _day_numbers(spells[name].fillna(equity.index[-1])) for name in ("opened", "closed")},
    }
    floats = {}
    if contributions is not None:
        totals = summed(contributions, equity, "ticker").reindex(tickers)
        parts = summed(contributions, equity, _spell_of(contributions, every, decided)).reindex(spells.index)
        floats = {"totalProfit": totals["profit"], "totalAdded": totals["added_return"]}
        floats |= {"profit": parts["profit"], "added": parts["added_return"]}
    return Lookup(
        dates=list(decided[shown].strftime("%Y-%m-%d")),
        decisions=len(decided),
        scored=ranks.max(axis=0).tolist(),
        group_names=list(map(str, group_names)),
        reasons=list(reasons),
        integers={name: packed(np.asarray(values, "<i4")) for name, values in integers.items()},
        floats={name: packed(np.asarray(values, "<f4")) for name, values in floats.items()},
    )


def packed(values: np.ndarray) -> str:
    """Four-byte numbers as deflated Base64. All their first bytes go first, and so on, which compresses better."""
    planes = values.ravel().view(np.uint8).reshape(-1, 4).T
    return base64.b64encode(zlib.compress(planes.tobytes(), 3)).decode()


def _spells(trades: pd.DataFrame) -> pd.DataFrame:
    """Each unbroken holding on one side, in order. `closed` and its `reason` are empty if it lasts to the end."""
    events = trades[trades["reason"] != Reason.REBALANCE]
    ending = events.groupby("ticker")[["date", "reason"]].shift(-1)
    spells = events.assign(
        opened=events["date"], closed=ending["date"], short=events["side"] == "sell", reason=ending["reason"]
    )
    return spells[events["reason"].isin([Reason.TOP_SCORE, Reason.BOTTOM_SCORE])].reset_index(drop=True)


def _spell_of(contributions: pd.DataFrame, spells: pd.DataFrame, decided: pd.DatetimeIndex) -> np.ndarray:
    """Each row's place among `spells`. A period in which a company changes sides counts for the new side."""
    starts = spells[["ticker"]].assign(date=decided[decided.searchsorted(spells["opened"]) - 1], spell=spells.index)
    starts = starts.astype({"date": contributions["date"].dtype})
    return pd.merge_asof(contributions, starts, on="date", by="ticker")["spell"].to_numpy()


def _day_numbers(dates: pd.Series) -> np.ndarray:
    return dates.to_numpy("datetime64[D]").astype(int)
