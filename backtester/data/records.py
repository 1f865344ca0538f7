"""The tables of a dataset besides prices, each typed, checked and sorted."""

from collections.abc import Callable, Sequence

import pandas as pd

from backtester.data import french, schema
from backtester.data.member_lists import read_membership
from backtester.errors import InputError
from backtester.tables.dates import BLANKS
from backtester.tables.headers import letters, refuse_repeats, snake_case
from backtester.tables.layout import Layout
from backtester.tables.reader import Source, read_table
from backtester.tables.shapes import one_row_per
from backtester.tables.table import Table

# Numbers that label a row. As measures they would hand a model the company's identity or the date.
_LABELS = {"id", "index", "cik", "cusip", "gvkey", "permno", "simfinid", "sic", "naics"}
_LABELS |= {"year", "quarter", "fy", "fiscalyear", "fiscalquarter", "calendaryear"}


def read_records(layout: Layout, source: Source | None) -> pd.DataFrame:
    """One table in its canonical form. Without a source, the same columns and no rows."""
    return read_with_unused(layout, source)[0]


def read_with_unused(layout: Layout, source: Source | None) -> tuple[pd.DataFrame, list[str]]:
    """`read_records`, and the source's columns that it left out."""
    if source is None or (isinstance(source, pd.DataFrame) and source.empty):
        source = pd.DataFrame(columns=layout.required)
    table = read_membership(source) if layout is schema.MEMBERSHIP else read_table(source, layout)
    table.refuse_misspelt()
    rows = _BUILDERS[layout.name](table)
    used = {*rows, *(french.RENAMED if layout in (schema.MARKET, schema.FACTORS) else ())}
    return rows, [column for column in table.other_columns if snake_case(column) not in used]


def _fundamentals(table: Table) -> pd.DataFrame:
    measures = [column for column in table.numeric_columns() if letters(column) not in _LABELS]
    items = [column for column in ("months", *schema.ITEMS) if column in table]
    numbers = _numbers(table, items, measures)
    if len(table) and numbers.columns.difference(["months"]).empty:
        raise InputError(f"{table.label} has no numbers. Add items such as revenue, or measures of your own.")
    numbers = numbers.reindex(columns=list(dict.fromkeys(["months", *schema.ITEMS, *numbers])))
    months = numbers["months"].fillna(3)
    table.refuse(~months.isin([3, 6, 12]), "months", "is not 3, 6 or 12. Give single quarters, halves or whole years.")
    rows = pd.concat([_keys(table, "period_end", "filed"), numbers.assign(months=months.astype(int))], axis=1)
    return one_row_per(table, rows, ["ticker", "period_end", "filed", "months"])


def _membership(table: Table) -> pd.DataFrame:
    rows = _keys(table, "start", "end")
    table.refuse(rows["end"] < rows["start"], "end", "is before its start. Correct one of the two.")
    return one_row_per(table, rows, ["ticker", "start", "end"])


def _splits(table: Table) -> pd.DataFrame:
    rows = _keys(table, "date").join(_numbers(table, ["ratio"]))
    table.refuse(~(rows["ratio"] > 0), "ratio", "must be above 0. Give new shares per old share: 2, or 0.1 in reverse.")
    return one_row_per(table, rows, ["ticker", "date"])


def _delistings(table: Table) -> pd.DataFrame:
    rows = _keys(table, "date").join(_numbers(table, ["return"]))
    table.refuse(~(rows["return"] >= -1), "return", "must be -1 or more. Write a loss of 30% as -0.3.")
    return one_row_per(table, rows, ["ticker"])


def _companies(table: Table) -> pd.DataFrame:
    rows = _keys(table)
    for column in schema.COMPANIES.optional:
        rows[column] = _text(table, column)
    cik = rows["cik"].str.normalize("NFKC")
    table.refuse(cik.str.contains(r"(?i)\de\+\d"), "cik", "may have lost digits. Write it out in full.")
    cik = cik.str.replace(r"[.,]0{1,2}$|[., ](\d{3})", r"\1", regex=True)  # 320193.0 or 320,193
    digits = cik.str.replace(r"(?i)^(?:cik)?0*", "", regex=True)
    rows["cik"] = digits.mask(digits == "")  # a CIK of 0 means unknown, and must not join companies
    return one_row_per(table, rows, ["ticker"])


def _sectors(table: Table) -> pd.DataFrame:
    return one_row_per(table, _keys(table, "date").assign(sector=_text(table, "sector")), ["ticker", "date"])


def _market(table: Table) -> pd.DataFrame:
    rf = [column for column in table.other_columns if letters(column) == "rf" and "risk_free" not in table]
    refuse_repeats(map(letters, rf), table.label)
    if rf:
        table = table.renamed(rf[0], "risk_free")
    given = [column for column in schema.MARKET.optional if column in table]
    if len(table) and not given:
        raise InputError(
            f"{table.label} has none of the columns {', '.join(schema.MARKET.optional)}. Add or rename one."
        )
    numbers = _numbers(table, given, table.numeric_columns())
    levels = [column for column in given if column != "risk_free"]
    table.refuse_cells((numbers[levels] <= 0).to_numpy(), levels, "is zero or less. Give levels, not returns.")
    if rf and _may_be_daily_percent(numbers["risk_free"].dropna()):
        numbers = numbers.rename(columns={"risk_free": "rf"})  # not taken for the rate: `rate_faults` asks which
    return _by_date(table, numbers).dropna(axis=1, how="all")


def _may_be_daily_percent(rate: pd.Series) -> bool:
    """Ken French's RF has three decimals at most, and peaked near 0.06 in 1981."""
    return bool(0 < rate.max() <= 0.07 and (rate - rate.round(3)).abs().max() < 1e-8)


def _factors(table: Table) -> pd.DataFrame:
    return french.in_decimals(_by_date(table, _numbers(table, [], table.numeric_columns())))


def _daily(table: Table) -> pd.DataFrame:
    numbers = _numbers(table, [], [column for column in table.numeric_columns() if letters(column) not in _LABELS])
    if len(table) and numbers.columns.empty:
        raise InputError(f"{table.label} has no numbers. Add a column of them beside date and ticker.")
    rows = pd.DataFrame({"ticker": table.identifiers()}, table.cells.index).join(_dates(table, "date", "known"))
    table.refuse(rows["known"] < rows["date"], "known", "is before its date. Correct it, or clear it.")
    rows = rows.assign(known=rows["known"].fillna(rows["date"])).join(numbers)
    return one_row_per(table, rows, ["ticker", "date", "known"])


def _keys(table: Table, *dates: str) -> pd.DataFrame:
    tickers = pd.DataFrame({"ticker": table.identifiers().astype("str")}, table.cells.index)
    return tickers.join(_dates(table, *dates))


def _dates(table: Table, *columns: str) -> pd.DataFrame:
    rows = pd.DataFrame(index=table.cells.index)
    for column in columns:
        days = table.dates(column, optional=column in ("filed", "end", "known")) if column in table else pd.NaT
        rows[column] = pd.Series(days, rows.index).astype("datetime64[ns]")
    return rows


def _text(table: Table, column: str) -> pd.Series:
    text = pd.Series(table.text(column) if column in table else None, table.cells.index, dtype="str")
    text = text.mask(text.str.lower().isin(BLANKS))
    if column == "sector" and column in table:
        table.refuse_respelt(column, pd.Categorical(text))
    return text


def _numbers(table: Table, ours: Sequence[str], theirs: Sequence[str] = ()) -> pd.DataFrame:
    """Our columns, then the user's own by name. Theirs may be ratios, so infinity there is no value."""
    theirs = sorted(theirs, key=snake_case)
    names = [snake_case(column) for column in theirs]
    refuse_repeats(names, table.label)
    values = table.numbers([*ours, *theirs], infinite_is_empty=theirs)
    numbers = pd.DataFrame(values, table.cells.index, pd.Index([*ours, *names], dtype="str"))
    return numbers.drop(columns=[name for name in names if numbers[name].isna().all()])


def _by_date(table: Table, numbers: pd.DataFrame) -> pd.DataFrame:
    numbers.insert(0, "date", table.dates("date").astype("datetime64[ns]"))
    return one_row_per(table, numbers, ["date"]).set_index("date").dropna(how="all")


_BUILDERS: dict[str, Callable[[Table], pd.DataFrame]] = {
    "fundamentals": _fundamentals,
    "membership": _membership,
    "splits": _splits,
    "delistings": _delistings,
    "companies": _companies,
    "sectors": _sectors,
    "market": _market,
    "factors": _factors,
    "daily": _daily,
}
