"""A table's raw cells, typed on request, or refused with a message that names the cell."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_numeric_dtype

from backtester.errors import InputError
from backtester.output import without_guards
from backtester.tables import numerals
from backtester.tables.blocks import Block
from backtester.tables.cells import as_text
from backtester.tables.dates import BLANKS, UnclearDateError, parse_dates
from backtester.tables.headers import letters, meant_for
from backtester.tables.layout import Layout

_AROUND_DATES = ' "\t\xa0'
_NOT_ENDED = r"(?i)present|current|open|.*\b(?:9999|2999)(?:1231)?\b.*"


@dataclass(frozen=True)
class Table:
    label: str
    layout: Layout
    cells: pd.DataFrame  # indexed by row number
    separator: str
    others: Sequence[Block] = ()  # the file's other tables, unread

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def other_columns(self) -> list[str]:
        return [column for column in self.cells if column not in self.layout.columns]

    def first_of(self, headers: Sequence[str]) -> str | None:
        """The column that has the earliest of these headers, if any has one."""
        present = {letters(column): column for column in self.cells}
        return next((present[header] for header in map(letters, headers) if header in present), None)

    def renamed(self, old: str, new: str) -> "Table":
        return replace(self, cells=self.cells.rename(columns={old: new}))

    def require(self, *columns: str) -> None:
        """Raise if a column is absent, naming any header that may have been meant for it."""
        for column in columns:
            if column not in self:
                found = ", ".join(self.cells.columns[:12]) + (" ..." if self.cells.shape[1] > 12 else "")
                near = [other for other in self.other_columns if meant_for(other, [column])]
                remedy = f"Did you mean that by '{near[0]}'? Rename it." if near else "Add or rename one."
                raise InputError(f"{self.label} has no '{column}' column (it has: {found}). {remedy}")

    def refuse_misspelt(self) -> None:
        """A misspelt optional column would otherwise be ignored, or pass for a measure."""
        absent = [column for column in self.layout.optional if column not in self]
        for other in self.other_columns:
            if column := meant_for(other, absent):
                raise InputError(
                    f"{self.label} has a column '{other}' and none named '{column}'. "
                    f"Rename it to '{column}' if it is that, or else to something less alike."
                )

    def refuse(self, wrong: np.ndarray | pd.Series, column: str, problem: str) -> None:
        """Raise if any row is `wrong`, quoting the first such cell before `problem`."""
        if not len(positions := np.flatnonzero(wrong)):
            return
        keys = self.cells.filter(self.layout.row_names).drop(columns=column, errors="ignore")
        key = ", ".join(_shown(cell) for cell in keys.iloc[positions[0]].dropna())
        cell = self.cells[column].iloc[positions[0]]
        raise InputError(
            f"{self.label}, row {self.cells.index[positions[0]]}{f' ({key})' if key else ''}: {column} "
            + ("" if pd.isna(cell) or cell == "" else f"{_shown(cell)!r} ")
            + problem
            + (f" {len(positions):,} rows are like this." if len(positions) > 1 else "")
        )

    def text(self, column: str) -> pd.Categorical:
        """The column's trimmed text, with sorted categories; missing where a cell is empty."""
        codes, spellings = self._spellings(column)
        unquoted = spellings.str.replace(r'^\s+"(.*)"\s*$', r"\1", regex=True)  # as in: a, "b"
        tidy = without_guards(unquoted.str.normalize("NFC").str.strip())
        order, categories = pd.factorize(tidy.mask(tidy == ""), sort=True)
        return pd.Categorical.from_codes(order.astype(np.int32)[codes], categories, validate=False)

    def identifiers(self) -> pd.Categorical:
        """The text of the layout's key column, which every row must have, spelt one way."""
        key = self.layout.key
        names = self.text(key)
        self.refuse(names.isna(), key, f"is empty. Fill it in (pandas reads the {key} NA as empty).")
        unprintable = names.categories.str.contains(r"[\x00-\x1f`]")
        self.refuse(unprintable[names.codes], key, "holds a control character or a backtick. Remove it.")
        self.refuse_respelt(key, names)
        return names

    def refuse_respelt(self, column: str, text: pd.Categorical) -> None:
        """`Energy` beside `energy.` would silently make two groups of one."""
        alike = text.categories.str.normalize("NFKC").str.upper().str.rstrip(".").duplicated()
        problem = "is also written in another letter case or form. Spell it one way."
        self.refuse(np.append(alike, False)[text.codes], column, problem)

    def dates(self, column: str, *, optional: bool = False) -> pd.Categorical:
        """Midnight dates, with sorted categories; missing where an optional cell is empty."""
        codes, spellings = self._spellings(column)
        spellings = spellings.str.strip(_AROUND_DATES)
        if column in self.layout.open_ended:
            spellings = spellings.mask(spellings.str.fullmatch(_NOT_ENDED), "")
        blank = spellings.str.lower().isin(BLANKS).to_numpy()
        dates = self._parse_dates(column, spellings)
        for wrong, problem in (
            (blank & (not optional), "is empty. Fill it in, or remove the row."),
            (~blank & ~dates.dt.year.between(1800, 2200), "is not a date. Write it as YYYY-MM-DD."),
        ):
            self.refuse(np.asarray(wrong)[codes], column, problem)
        order, categories = pd.factorize(dates.astype("datetime64[ns]"), sort=True)
        return pd.Categorical.from_codes(order.astype(np.int32)[codes], categories, validate=False)

    def _parse_dates(self, column: str, spellings: pd.Series) -> pd.Series:
        """The table's other dates are read along, as they may settle the order of day and month."""
        others = [c for c in self.layout.dates if c != column and c in self.layout.columns and c in self]
        pooled = pd.concat([spellings, *(self._spellings(c)[1].str.strip() for c in others)], ignore_index=True)
        try:
            return parse_dates(pooled).iloc[: len(spellings)]
        except UnclearDateError as error:
            for name in (column, *others):
                codes, texts = self._spellings(name)
                is_it = (texts.str.strip(_AROUND_DATES) == pooled[error.position]).to_numpy()
                self.refuse(is_it[codes], name, f"{error}. Write dates as YYYY-MM-DD.")
            raise

    def _spellings(self, column: str) -> tuple[np.ndarray, pd.Series]:
        """The column's distinct cells as text, and which of them each row has. Empty cells have the last."""
        cells = self.cells[column]
        codes, distinct = pd.factorize(cells)
        if isinstance(distinct, pd.CategoricalIndex):
            distinct = distinct.astype(distinct.categories.dtype)
        if isinstance(distinct, pd.DatetimeIndex):
            distinct = pd.Index(distinct.tz_localize(None).to_numpy().astype("datetime64[D]").astype(str))
        elif distinct.dtype != "str":
            distinct = distinct.astype(object).map(as_text)
        return codes, pd.concat([pd.Series(distinct, dtype="str"), pd.Series([""])], ignore_index=True)

    def numeric_columns(self) -> list[str]:
        """The other columns that hold numbers. One bad cell does not make a column text."""
        kinds = self.cells.dtypes
        return [c for c in self.other_columns if is_numeric_dtype(kinds[c]) or numerals.holds_numbers(self._raw(c))]

    def numbers(self, columns: Sequence[str], *, infinite_is_empty: Sequence[str] = ()) -> np.ndarray:
        """Rows x columns, NaN where empty. All of the columns must share one decimal mark."""
        kinds = self.cells.dtypes
        texts = {column: self._raw(column) for column in columns if not is_numeric_dtype(kinds[column])}
        if texts:
            mark = numerals.decimal_mark(texts.values()) or self._assumed_decimal_mark(texts)
            values = np.empty((len(self), len(columns)), order="F")
            for n, column in enumerate(columns):
                if column in texts:
                    values[:, n], unreadable = numerals.parse_numbers(texts[column], mark)
                    self.refuse(unreadable, column, f"is not a number. Write it like -1234{mark}5, or clear it.")
                else:
                    values[:, n] = self.cells[column].to_numpy(float, na_value=np.nan)
        else:
            values = self.cells[list(columns)].astype(float).to_numpy()
        if (infinite := np.isinf(values)).any():
            strict = infinite & ~np.isin(columns, infinite_is_empty)
            self.refuse_cells(strict, columns, "is not a finite number. Correct or clear it.")
            values = np.where(infinite, np.nan, values)
        return values

    def refuse_cells(self, wrong: np.ndarray, columns: Sequence[str], problem: str) -> None:
        """`refuse`, where `wrong` is rows x `columns`."""
        for n in np.flatnonzero(wrong.any(axis=0)).tolist():
            self.refuse(wrong[:, n], columns[n], problem)

    def _assumed_decimal_mark(self, texts: dict[str, pa.Array]) -> str:
        """No cell settles the mark. Other separators than the comma are how decimal commas get saved."""
        if self.separator != ",":
            for column, text in texts.items():
                self.refuse(
                    numerals.reads_either_way(text, ".," if self.separator == ";" else ","),
                    column,
                    "may have a decimal mark or a thousands mark, and no other number tells. "
                    "Remove the thousands marks, or write a fourth decimal.",
                )
        return "."

    def _raw(self, column: str) -> pa.Array:
        cells = self.cells[column]
        if cells.dtype == "str":
            return pa.array(cells)
        codes, spellings = self._spellings(column)
        return pa.array(spellings.mask(spellings == "").array.take(codes))


def _shown(cell: object) -> str:
    return as_text(cell).removesuffix(" 00:00:00")[:60]
