"""A table of scores that were computed elsewhere."""

import datetime
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from backtester.data.schema import ALIASES, market_layout
from backtester.errors import InputError
from backtester.tables.reader import label_of, read_table
from backtester.tables.shapes import one_row_per
from backtester.tables.table import Table

ScoreSource: TypeAlias = str | Path | pd.DataFrame | pd.Series

SCORES = replace(
    market_layout(
        "scores", ("date",), ("ticker", "score", "known"), ticker=(*ALIASES["ticker"], "asset", "sid", "permno")
    ),
    value_noun="score",
    dates=("date", "known"),
)
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet", ".gz", ".zip")
_DAYS = 1 << 20  # more than there are between any two dates
_EPOCH = np.datetime64("1700-01-01")


def is_score_table(source: object) -> bool:
    return isinstance(source, pd.DataFrame | pd.Series) or (
        isinstance(source, str | Path) and str(source).lower().endswith(SUFFIXES)
    )


@dataclass(frozen=True)
class ScoreTable:
    label: str
    tickers: pd.Index
    keys: np.ndarray  # sorted: each row's ticker and day, as one number
    values: np.ndarray  # NaN withdraws the ticker's earlier score
    is_screen: bool  # the scores are True and False
    first: pd.Timestamp
    last: pd.Timestamp

    @classmethod
    def read(cls, source: ScoreSource) -> "ScoreTable":
        """From `date, ticker, score`, from a column for each ticker, or from a Series by (date, ticker)."""
        if isinstance(source, pd.Series):
            source = source.to_frame("score")
        table = read_table(source, SCORES)
        rows, is_screen = _long(table) if "ticker" in table or "score" in table else _wide(table)
        if (dates := rows["date"][rows["score"].notna()]).empty:
            raise InputError(f"{table.label} holds no scores. Give date, ticker, score, or a column for each ticker.")
        codes, tickers = pd.factorize(rows["ticker"])
        keys = codes * _DAYS + _day(rows["date"].to_numpy("datetime64[D]"))
        order = np.argsort(keys, kind="stable")
        values = rows["score"].to_numpy()[order]
        label, tickers = label_of(source, SCORES), pd.Index(tickers, dtype=object)
        return cls(label, tickers, keys[order], values, is_screen, dates.min(), dates.max())

    def before(self, holdout: datetime.date) -> "ScoreTable":
        """Without the rows that count from `holdout` or later, and the tickers that have no others."""
        codes, days = np.divmod(self.keys, _DAYS)
        kept = days < _day(np.datetime64(holdout, "D"))
        dates = pd.DatetimeIndex(_EPOCH + days[kept & ~np.isnan(self.values)])
        if dates.empty:
            raise InputError(f"{self.label} has no scores before holdout = {holdout}. Choose a later holdout.")
        used, codes = np.unique(codes[kept], return_inverse=True)
        keys, values = codes * _DAYS + days[kept], self.values[kept]
        return replace(self, tickers=self.tickers[used], keys=keys, values=values, first=dates.min(), last=dates.max())

    def latest(self, date: pd.Timestamp, max_age_days: int) -> np.ndarray:
        """Each ticker's last score dated on or before `date`; NaN if there is none of at most that age."""
        wanted = np.arange(len(self.tickers)) * _DAYS + _day(np.datetime64(date, "D"))
        rows = self.keys.searchsorted(wanted, "right") - 1
        return np.where((rows >= 0) & (wanted - self.keys[rows] <= max_age_days), self.values[rows], np.nan)


def _day(dates: np.ndarray | np.datetime64) -> np.ndarray:
    return np.asarray(dates - _EPOCH).astype(np.int64)


def _long(table: Table) -> tuple[pd.DataFrame, bool]:
    table.require("ticker")
    candidates = ["score"] if "score" in table else table.numeric_columns() or table.other_columns
    if len(candidates) != 1:
        raise InputError(
            f"{table.label} has no 'score' column, and {len(candidates)} that could be it "
            f"({', '.join(candidates[:8])}). Name the one to trade on 'score'."
        )
    if "rank" in candidates[0].lower():
        raise InputError(
            f"{table.label}: is 1 the best '{candidates[0]}' or the worst? Make higher better, and name it 'score'."
        )
    values, is_screen = _values(table, candidates)
    rows = pd.DataFrame({"ticker": table.identifiers(), **_dates(table), "score": values[:, 0]}, table.cells.index)
    return one_row_per(table, rows, ["ticker", "date", "of"]), is_screen


def _wide(table: Table) -> tuple[pd.DataFrame, bool]:
    """An empty cell says nothing, so that a sparse table keeps its scores."""
    tickers = table.numeric_columns() or table.other_columns
    values, is_screen = _values(table, tickers)
    wide = pd.DataFrame(values, table.cells.index).assign(**_dates(table))
    wide = one_row_per(table, wide, ["date", "of"]).drop(columns="of").set_index("date")
    row, column = np.nonzero(wide.notna().to_numpy())
    names = pd.Categorical.from_codes(column, tickers)
    return pd.DataFrame({"ticker": names, "date": wide.index[row], "score": wide.to_numpy()[row, column]}), is_screen


def _dates(table: Table) -> dict[str, np.ndarray]:
    """The day from which each row counts, which is the later of its own and of `known`; and the day that it is of."""
    own = np.asarray(table.dates("date"), "datetime64[ns]")
    known = np.asarray(table.dates("known", optional=True), "datetime64[ns]") if "known" in table else own
    return {"date": np.fmax(own, known), "of": own}


def _values(table: Table, columns: list[str]) -> tuple[np.ndarray, bool]:
    """Rows x columns, and whether they were written as True and False."""
    cells = table.cells[columns]
    first = cells.head(200).stack().dropna().astype("str").str.strip().str.lower()
    if len(first) and first.isin(["true", "false"]).all():
        words = cells.astype("str").apply(lambda column: column.str.strip().str.lower())
        table.refuse_cells(
            (words.notna() & ~words.isin(["true", "false"])).to_numpy(), columns, "is not True or False."
        )
        return np.where(words.isna(), np.nan, words == "true"), True
    return table.numbers(columns, infinite_is_empty=columns), False
