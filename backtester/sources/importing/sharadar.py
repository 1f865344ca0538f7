"""Sharadar's SEP, SF1, SP500 and TICKERS tables."""

from pathlib import Path

import numpy as np
import pandas as pd

from backtester.data.schema import BALANCES, FLOWS
from backtester.errors import InputError
from backtester.sources.importing import Imported, Options
from backtester.sources.importing.columns import read_typed, sort_files, vendor_layout

MARKS = {
    "SEP": ("ticker", "date", "closeunadj"),
    "SF1": ("ticker", "dimension", "reportperiod"),
    "SP500": ("ticker", "date", "action", "note"),  # ACTIONS has all but the last
    "TICKERS": ("ticker", "permaticker"),
}
SEP = vendor_layout(
    "SEP",
    texts=["ticker"],
    dates=["date"],
    needs=["ticker", "date", "close", "adj_close", "raw_close"],
    adj_close="closeadj",
    raw_close="closeunadj",
    volume="volume",
)
SF1 = vendor_layout(
    "SF1",
    texts=["ticker", "dimension"],
    dates=["reportperiod", "datekey"],
    needs=["ticker", "dimension", "reportperiod", "datekey"],
    revenue="revenue",
    gross_profit="gp",
    operating_income="opinc",
    net_income="netinc",
    operating_cash_flow="ncfo",
    capex="capex",
    total_assets="assets",
    total_liabilities="liabilities",
    equity="equity",
    current_assets="assetsc",
    current_liabilities="liabilitiesc",
    cash="cashneq",
    inventory="inventory",
    long_term_debt="debtnc",
    shares="sharesbas",
    share_factor="sharefactor",
    per_dollar="fxusd",
)
SP500 = vendor_layout("SP500", texts=["ticker", "action"], dates=["date"], needs=["ticker", "date", "action"])
TICKERS = vendor_layout("TICKERS", texts=["ticker", "name", "sector", "secfilings"], dates=[], needs=["ticker"])

ROUNDING = 0.0005  # SEP's prices have three decimals
SMALLEST_SPLIT = 0.002  # well below a stock dividend of 1%


def read(paths: list[Path], options: Options) -> Imported:
    """Prices and splits from SEP, as-reported quarters from SF1, members from SP500 and companies from TICKERS."""
    files, assumed = sort_files(paths, MARKS)
    frames = {}
    if "SP500" in files:
        frames["membership"] = _membership(read_typed(files["SP500"], SP500))
        assumed.append("The universe is the S&P 500. Companies that were never in it are left out.")

    def wanted(name: str, rows: pd.DataFrame) -> pd.DataFrame:
        if "membership" in frames:
            rows = rows[rows["ticker"].isin(frames["membership"]["ticker"])]
        if rows.empty:
            raise InputError(f"{files[name][0]} has no rows for any company of the universe. Download all of {name}.")
        return rows

    factors = None
    if "SEP" in files:
        prices = wanted("SEP", read_typed(files["SEP"], SEP))
        factors = _split_factors(prices)
        prices = prices.assign(volume=prices["volume"] * prices["close"] / prices["raw_close"])
        frames["prices"] = prices.drop(columns="close")
        ratios = factors.groupby("ticker")["factor"].shift() / factors["factor"]
        frames["splits"] = factors[["ticker", "date"]].assign(ratio=ratios).dropna()
        assumed.append("A split is a step in closeunadj over close. Volume is put back to the shares as traded.")
        assumed.append("SEP has no delisting returns: holders of a company that ends get its last price.")
    if "SF1" in files:
        reports = wanted("SF1", read_typed(files["SF1"], SF1))
        frames["fundamentals"] = _fundamentals(reports, factors, files["SF1"][0])
        assumed.append(
            f"Of SF1's {len(reports):,} rows, the {len(frames['fundamentals']):,} of dimension ARQ are used."
        )
        assumed.append(
            "sharesbas is adjusted for later splits, "
            + ("which only SEP can undo: share counts are left out." if factors is None else "which are undone.")
        )
    if "TICKERS" in files:
        listed = wanted("TICKERS", read_typed(files["TICKERS"], TICKERS))
        listed = listed.assign(cik=listed["secfilings"].str.extract(r"(?i)CIK=(\d+)")[0])
        frames["companies"] = listed.groupby("ticker", as_index=False)[["name", "sector", "cik"]].first()
        assumed.append("TICKERS gives today's sectors, which are taken to have always held.")
    return Imported(frames, assumed)


def _split_factors(prices: pd.DataFrame) -> pd.DataFrame:
    """ticker, date, factor: the shares on the day of the download for each share held from `date` to the next split."""
    rows = prices.loc[(prices["close"] > 0) & (prices["raw_close"] > 0), ["ticker", "date", "close", "raw_close"]]
    rows = rows.sort_values(["ticker", "date"])
    step = np.log(rows["raw_close"] / rows["close"]).diff().abs()
    error = ROUNDING / rows["close"] + ROUNDING / rows["raw_close"]
    starts = (rows["ticker"] != rows["ticker"].shift()) | (step > SMALLEST_SPLIT + error + error.shift())
    sums = rows[["raw_close", "close"]].groupby(starts.cumsum()).sum()  # over many days, rounding averages out
    return rows.loc[starts, ["ticker", "date"]].assign(factor=(sums["raw_close"] / sums["close"]).to_numpy())


def _fundamentals(reports: pd.DataFrame, factors: pd.DataFrame | None, path: Path) -> pd.DataFrame:
    """Amounts in dollars, and shares as they stood on the day of filing, in units of the traded one."""
    rows = reports[reports["dimension"] == "ARQ"].sort_values("datekey", ignore_index=True)
    if rows.empty:
        raise InputError(
            f"{path} has no rows of dimension ARQ. Download those: the others are restated later, or are not quarters."
        )
    factor = pd.Series(np.nan, rows.index)
    if factors is not None:
        known = pd.merge_asof(rows, factors.sort_values("date"), left_on="datekey", right_on="date", by="ticker")
        factor = known["factor"].fillna(rows["ticker"].map(factors.groupby("ticker")["factor"].first()))
    amounts = rows[[*FLOWS, *BALANCES]].div(rows["per_dollar"].fillna(1), axis=0)
    return amounts.assign(
        ticker=rows["ticker"],
        period_end=rows["reportperiod"],
        filed=rows["datekey"],
        capex=-amounts["capex"],
        shares=rows["shares"] * rows["share_factor"].fillna(1) / factor,
    )


def _membership(rows: pd.DataFrame) -> pd.DataFrame:
    """Spells, from the changes (added, removed) and the lists of members (historical, current)."""
    is_change = rows["action"].isin(["added", "removed"])
    if not is_change.any():
        raise InputError("SP500 has no 'added' or 'removed' rows, and so only survivors. Download the whole table.")
    first_day, first_list = rows["date"].min(), rows["date"][~is_change].min()
    spells = []
    for ticker, events in rows.sort_values("date").groupby("ticker"):
        days: dict[pd.Timestamp, set[str]] = {}
        for day, action in zip(events["date"], events["action"], strict=True):
            days.setdefault(day, set()).add(action)
        start = None
        for n, (day, actions) in enumerate(days.items()):
            if n == 0 and "added" not in actions and not day > first_list:
                start = first_day  # it joined before the table begins
            if "removed" in actions and "added" not in actions:
                if start is not None:
                    spells.append((ticker, start, day))
                start = None
            elif start is None and "removed" not in actions:
                start = day
        if start is not None:
            spells.append((ticker, start, pd.NaT))
    return pd.DataFrame(spells, columns=["ticker", "start", "end"])
