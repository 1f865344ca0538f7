"""Cells as WRDS writes them, which is as SAS does."""

from contextlib import suppress
from dataclasses import replace
from string import ascii_uppercase

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from backtester.tables.table import Table

_CODES = pa.array([point + letter for point in ("", ".") for letter in ascii_uppercase])


def numbers(table: Table, column: str) -> np.ndarray:
    """NaN where a cell is empty or a letter code, and throughout if the column is absent."""
    if column not in table or table.cells[column].isna().all():
        return np.full(len(table), np.nan)
    table = without_codes(table, column)
    if table.separator == ",":  # WRDS's own spelling: no need to search millions of whole numbers for a decimal mark
        with suppress(pa.ArrowInvalid):
            plain = pa.array(table.cells[column]).cast(pa.float64()).to_numpy(zero_copy_only=False)
            table = replace(table, cells=table.cells.assign(**{column: plain}))
    return table.numbers([column])[:, 0]


def whole_numbers(table: Table, column: str) -> np.ndarray:
    """An identifier such as PERMNO, whether saved as 10001 or 10001.0."""
    values = numbers(table, column)
    table.refuse(~((values > 0) & (values < 2**31) & (values % 1 == 0)), column, "is not an identifier. Correct it.")
    return values.astype(np.int32)


def days(table: Table, column: str, optional: bool = False) -> np.ndarray:
    return np.asarray(table.dates(column, optional=optional), dtype="datetime64[ns]")


def without_codes(table: Table, *columns: str) -> Table:
    """SAS writes its kinds of missing value as a letter, with or without a point before it."""
    cleared = {}
    for column in columns:
        if not pd.api.types.is_numeric_dtype(table.cells[column]):
            text = pa.array(table.cells[column].astype("str"))
            cleared[column] = pd.array(pc.if_else(pc.is_in(text, _CODES), None, text), dtype="str")
    return replace(table, cells=table.cells.assign(**cleared))
