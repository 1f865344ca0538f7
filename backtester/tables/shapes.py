"""Tables in canonical shapes: a row for each key, or a matrix of sorted dates x sorted keys."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from backtester.errors import InputError
from backtester.tables.layout import Layout
from backtester.tables.table import Table


def one_row_per(table: Table, rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Sort by `key`. A row may be repeated, but two that differ under one key cannot both be right."""
    if rows.duplicated(key).any():
        rows = rows.drop_duplicates()
        group = rows.groupby(key, dropna=False).ngroup()
        if len(later := group[group.duplicated()]):
            first = group.index[group == later.iloc[0]][0]
            table.refuse(
                np.asarray(table.cells.index == later.index[0]),
                key[0],
                f"is in row {first} too, with other values. Keep one row per {', '.join(key)}.",
            )
    return rows.sort_values(key, ignore_index=True)


class LongTable:
    """A table with a row per date and key, whose places in a matrix are worked out once for all its columns."""

    def __init__(self, table: Table) -> None:
        dates, keys = table.dates(table.layout.time), table.identifiers()
        self._table, self._dates, self._keys = table, dates.categories, keys.categories
        _refuse_oversize(table, len(self._dates), len(self._keys))
        self._places = dates.codes.astype(np.intp) * len(self._keys) + keys.codes

    def matrices(self, columns: Sequence[str], *, allow_zero: bool = False, noun: str = "") -> list[pd.DataFrame]:
        """A matrix for each of `columns`. Values are above 0, unless `allow_zero`. `noun` names them in messages."""
        table, size = self._table, len(self._dates) * len(self._keys)
        table = replace(table, layout=replace(table.layout, value_noun=noun or table.layout.value_noun))
        values = _positive(table, columns, allow_zero)
        flat = (_scatter(table, values[:, n : n + 1], self._places, size, [name]) for n, name in enumerate(columns))
        return [
            _labelled(table, each.reshape(len(self._dates), len(self._keys)), self._dates, self._keys) for each in flat
        ]


def from_long(table: Table, columns: Sequence[str], *, allow_zero: bool = False) -> list[pd.DataFrame]:
    """`LongTable.matrices`, for a table that is read once."""
    return LongTable(table).matrices(columns, allow_zero=allow_zero)


def from_wide(table: Table, columns: Sequence[str] = (), *, allow_zero: bool = False) -> pd.DataFrame:
    """A matrix from a row per date, of `columns` or else of every column of numbers."""
    dates = table.dates(table.layout.time)
    _refuse_oversize(table, len(dates.categories), len(columns or table.other_columns))
    columns = sorted(columns or table.numeric_columns())
    values = _scatter(table, _positive(table, columns, allow_zero), dates.codes, len(dates.categories), columns)
    return _labelled(table, values, dates.categories, columns)


def to_long(matrices: Mapping[str, pd.DataFrame], layout: Layout) -> pa.Table:
    """A row for each date and key at which any of the matrices, all of one shape, has a value."""
    first = next(iter(matrices.values()))
    arrays = {name: matrix.to_numpy(float) for name, matrix in matrices.items()}
    filled = np.logical_or.reduce([~np.isnan(values) for values in arrays.values()])
    days, keys = np.nonzero(filled)
    return pa.table(
        {
            layout.time: pa.array(first.index.to_numpy("datetime64[D]")).take(days),
            layout.key: pa.array(list(first.columns)).take(keys),
            **{name: pa.array(values[filled], from_pandas=True) for name, values in arrays.items()},
        }
    )


def _positive(table: Table, columns: Sequence[str], allow_zero: bool) -> np.ndarray:
    values = table.numbers(columns)
    wrong, problem = (values < 0, "is negative") if allow_zero else (values <= 0, "is zero or less")
    table.refuse_cells(wrong, columns, f"{problem}, which no {table.layout.value_noun} can be. Correct or clear it.")
    return values


def _scatter(table: Table, values: np.ndarray, places: np.ndarray, size: int, names: Sequence[str]) -> np.ndarray:
    """Put each row of `values` in its place. Rows that share a place may repeat a value, but not differ."""
    placed = np.full((size, values.shape[1]), np.nan)
    placed[places] = values
    taken = np.zeros(size, dtype=bool)
    taken[places] = True
    if np.count_nonzero(taken) < len(places):
        np.fmax.at(placed, places, values)  # a value also wins over an empty cell
        for row, n in np.argwhere(values < placed[places])[:1]:
            highest = placed[places[row], n]
            other = table.cells.index[(places == places[row]) & (values[:, n] == highest)][0]
            table.refuse(
                np.arange(len(places)) == row,
                names[n],
                f"differs from {highest} in row {other}: "
                f"two different {table.layout.value_noun}s for one day. Keep one.",
            )
    return placed


def _labelled(table: Table, matrix: np.ndarray, dates: pd.Index, keys: Sequence[str]) -> pd.DataFrame:
    columns = pd.Index(keys, dtype="str", name=table.layout.key)
    return pd.DataFrame(matrix, dates.rename(table.layout.time), columns, copy=False)


def _refuse_oversize(table: Table, days: int, keys: int) -> None:
    layout, noun = table.layout, f"{table.layout.key}s"
    if keys > layout.max_keys or days * keys > layout.max_cells:
        raise InputError(
            f"{table.label} has {keys:,} {noun} on {days:,} dates; the limits are {layout.max_keys:,} "
            f"{noun} and {layout.max_cells:,} dates x {noun}. Keep fewer {noun} or years."
        )
