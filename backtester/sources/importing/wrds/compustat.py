"""Compustat's quarterly fundamentals (fundq), and the table that links them to CRSP."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from backtester.data.filings import UNDATED_SHARES_DELAY
from backtester.data.schema import ITEMS
from backtester.errors import InputError
from backtester.sources.importing.wrds.cells import days, whole_numbers, without_codes
from backtester.sources.importing.wrds.pieces import read_pieces
from backtester.sources.spans import Span, quarter_shorter
from backtester.tables.layout import Layout
from backtester.tables.table import Table

# Each item's columns, best first. Those that end in y are for the fiscal year to date.
COLUMNS = {
    "revenue": ("saleq", "revtq", "saley", "revty"),
    "cost_of_goods": ("cogsq", "cogsy"),
    "operating_income": ("oiadpq", "oiadpy"),
    "net_income": ("niq", "niy"),
    "operating_cash_flow": ("oancfy",),
    "capex": ("capxy",),
    "total_assets": ("atq",),
    "total_liabilities": ("ltq",),
    "equity": ("ceqq", "seqq"),
    "current_assets": ("actq",),
    "current_liabilities": ("lctq",),
    "cash": ("cheq",),
    "inventory": ("invtq",),
    "long_term_debt": ("dlttq",),
    "shares": ("cshoq",),
}
_FIGURES = [column for columns in COLUMNS.values() for column in columns]
_STANDARD = {"indfmt": ["INDL"], "datafmt": ["STD"], "consol": ["C"], "popsrc": ["D"], "curcdq": ["USD"]}
_SOUND_LINK = {"linktype": ["LC", "LU", "LS"], "linkprim": ["P", "C"]}

QUARTERLY = Layout(
    "Compustat's quarterly fundamentals",
    ("datadate",),
    ("gvkey", "tic", "lpermno", "rdq", "fqtr", "datafqtr", "datacqtr", *_STANDARD, *_SOUND_LINK, *_FIGURES),
    aliases={"lpermno": ("permno",)},
    dates=("datadate", "rdq"),
    texts=("tic", *_STANDARD),
    row_names=("gvkey", "datadate"),
)
LINKS = Layout(
    "the CRSP/Compustat link table",
    ("gvkey", "lpermno", "linkdt", "linkenddt"),
    (*_SOUND_LINK,),
    aliases={"lpermno": ("permno",)},
    dates=("linkdt", "linkenddt"),
    row_names=("gvkey",),
    open_ended=("linkenddt",),
)


def read_reports(paths: Sequence[Path], assumed: list[str]) -> pd.DataFrame:
    """gvkey, tic, lpermno, period_end, filed and the items: single quarters, in dollars and shares."""
    parts, others = [], 0
    for table in read_pieces(paths, QUARTERLY):
        standard = _only(table, _STANDARD)
        others += len(table) - len(standard)
        parts.append(_rows(_only(standard, _SOUND_LINK)))
    rows = pd.concat(parts).drop_duplicates().sort_values(["company", "period_end"], ignore_index=True)
    if rows.empty:
        raise InputError(f"{paths[0]} has no rows in the standard format. Download INDL, STD, C, D and USD.")
    if to_date := [column for column in rows if column in _FIGURES and column.endswith("y")]:
        rows[to_date] = _single_quarters(rows, to_date)
        assumed.append(f"{', '.join(to_date)}: for the year to date, so the quarter before is taken off.")
    for item, columns in COLUMNS.items():
        rows[item] = rows.reindex(columns=columns).bfill(axis=1).iloc[:, 0] * 1e6
    rows["gross_profit"] = rows["revenue"] - rows["cost_of_goods"]
    assumed += [
        "Compustat's money and shares are in millions. Its figures may have been restated since their release.",
        "A report is known from the day after rdq, the earnings release, though its full statements may come later.",
    ]
    if undated := rows["filed"].isna().sum():
        assumed.append(f"Reports with no rdq after their period's end ({undated:,}) are known 90 days after it.")
    if others:
        assumed.append(f"Rows that are not INDL, STD, consolidated, domestic and in USD ({others:,}) are left out.")
    # A change of fiscal year gives a quarter twice, once under each year. Each fills the other's gaps.
    rows = rows.sort_values("is_spare", kind="stable")
    once = rows.groupby(["company", "lpermno", "period_end"], dropna=False, as_index=False).first()
    return once[["gvkey", "tic", "lpermno", "period_end", "filed", *ITEMS]]


def linked(reports: pd.DataFrame, paths: Sequence[Path]) -> pd.DataFrame:
    """The reports under the PERMNO of their company's primary security, by the link in force at the period's end.

    Those from before a company's first link go to that link, as its first trailing year needs them.
    """
    links = pd.concat([_links(table) for table in read_pieces(paths, LINKS)]).drop_duplicates()
    links["is_first"] = links["linkdt"] == links.groupby("gvkey")["linkdt"].transform("min")
    links["is_first"] &= links["linkdt"] == links.groupby("lpermno")["linkdt"].transform("min")
    rows = reports.drop(columns="lpermno").merge(links, on="gvkey")
    has_begun = rows["is_first"] | ~(rows["period_end"] < rows["linkdt"])
    rows = rows[has_begun & ~(rows["period_end"] > rows["linkenddt"])].sort_values("linkdt")
    return rows.drop_duplicates(["lpermno", "period_end"], keep="last")


def shares_as_filed(reports: pd.DataFrame, splits: pd.DataFrame) -> pd.Series:
    """`shares` on the filing day. A split since the period's end is applied, unless the count has jumped by it."""
    rows = reports.sort_values("period_end")
    rows = rows.assign(before=rows.groupby("ticker")["shares"].ffill().groupby(rows["ticker"]).shift())
    rows = rows.reset_index(names="report").merge(splits, on="ticker")
    counted = rows["filed"].fillna(rows["period_end"] + UNDATED_SHARES_DELAY)
    rows = rows[(rows["period_end"] < rows["date"]) & (rows["date"] <= counted) & (rows["shares"] > 0)]
    jump = np.log(rows["shares"] / rows["before"].where(rows["before"] > 0))
    is_applied = (jump - np.log(rows["ratio"])).abs() < jump.abs()
    ratios = rows[~is_applied].groupby("report")["ratio"].prod()
    return reports["shares"] * ratios.reindex(reports.index, fill_value=1.0)


def _only(table: Table, wanted: dict[str, list[str]]) -> Table:
    keep = np.ones(len(table), dtype=bool)
    for column, values in wanted.items():
        if column in table:
            text = table.text(column)
            keep &= text.isin(values) | text.isna()
    return replace(table, cells=table.cells[keep])


def _links(table: Table) -> pd.DataFrame:
    table = without_codes(_only(table, _SOUND_LINK), "linkdt", "linkenddt", "lpermno")  # E: the link still holds
    table = replace(table, cells=table.cells[~np.isnan(table.numbers(["lpermno"])[:, 0])])
    identifiers = {column: whole_numbers(table, column) for column in ("gvkey", "lpermno")}
    return pd.DataFrame(identifiers | {column: days(table, column, optional=True) for column in LINKS.dates})


def _rows(table: Table) -> pd.DataFrame:
    figures = [column for column in _FIGURES if column in table]
    if not figures:
        raise InputError(f"{table.label} has no quarterly item, such as saleq or atq. Download Fundamentals Quarterly.")
    if "tic" not in table:
        table.require("gvkey")
    rows = pd.DataFrame(without_codes(table, *figures).numbers(figures), columns=figures)
    rows["gvkey"] = whole_numbers(table, "gvkey") if "gvkey" in table else np.nan
    rows["tic"] = pd.Series(table.text("tic") if "tic" in table else None, rows.index, dtype="str")
    rows["company"] = rows["gvkey" if "gvkey" in table else "tic"].astype("str")
    rows["lpermno"] = table.numbers(["lpermno"])[:, 0] if "lpermno" in table else np.nan
    rows["period_end"] = days(table, "datadate")
    released = pd.Series(days(table, "rdq", optional=True) if "rdq" in table else pd.NaT, rows.index, "datetime64[ns]")
    rows["filed"] = released.where(released > rows["period_end"])
    rows["is_spare"] = table.text("datacqtr").isna() if "datacqtr" in table else False
    if any(column.endswith("y") for column in figures):
        rows["fqtr"] = _fiscal_quarter(table)
    return rows


def _fiscal_quarter(table: Table) -> np.ndarray:
    if "fqtr" not in table and "datafqtr" in table:  # 2023Q4
        return pd.to_numeric(pd.Series(table.text("datafqtr"), dtype="str").str[-1], errors="coerce").to_numpy()
    table.require("fqtr")
    quarter = table.numbers(["fqtr"])[:, 0]
    table.refuse(~np.isin(quarter, (1, 2, 3, 4)) & ~np.isnan(quarter), "fqtr", "is not 1, 2, 3 or 4. Correct it.")
    return quarter


def _single_quarters(rows: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """Unknown where the quarter before is missing, or came out later. `rows` are by company and period."""
    ends = rows["period_end"].to_numpy().astype("datetime64[D]")
    starts = ends.astype("datetime64[M]") + 1 - 3 * rows["fqtr"].fillna(1).to_numpy(int)
    spans = list(map(Span, starts.astype("datetime64[D]").tolist(), ends.tolist()))
    company, earlier = rows["company"].tolist(), np.full(len(rows), -1)
    for n, span in enumerate(spans):
        recent = {spans[m]: m for m in range(max(n - 6, 0), n) if company[m] == company[n]}
        if shorter := quarter_shorter(span, recent):
            earlier[n] = recent[shorter]
    values, filed = rows[columns].to_numpy(), rows["filed"].to_numpy()
    is_known = (earlier >= 0) & ~(filed[earlier] > filed)
    before = np.where(is_known[:, None], values[earlier], np.nan)
    before[rows["fqtr"].to_numpy() == 1] = 0
    return values - before
