"""The one table reader: any file or DataFrame in, typed columns out, or a message that names the cell."""

import re
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from backtester.errors import InputError
from backtester.tables.cells import frame_cells, read_cells
from backtester.tables.headers import UNUSED, foreign_column
from backtester.tables.layout import Layout
from backtester.tables.table import Table

Source: TypeAlias = str | Path | pd.DataFrame

TOTAL = r"(?i)\s*(?:grand |account |positions |portfolio |sub-?)?totals?:?\s*"


def label_of(source: Source, layout: Layout) -> str:
    """What messages call the source."""
    return f"the {layout.name} DataFrame" if isinstance(source, pd.DataFrame) else str(source)


def read_table(source: Source, layout: Layout) -> Table:
    """The table's filled rows, under our column names. Cells stay raw until they are asked for by type."""
    label = label_of(source, layout)
    if isinstance(source, pd.DataFrame):
        names, frame, separator, others = frame_cells(source, layout, label)
    elif isinstance(source, str | Path):
        names, frame, separator, others = read_cells(Path(source).expanduser(), layout)
    else:
        raise InputError(f"{layout.name} must be a DataFrame or a file's path, not {type(source).__name__}.")
    if column := foreign_column(names, layout):
        raise InputError(
            f"{label} has a column '{column}', so it is another kind of table than {layout.name}. "
            f"Export the {layout.name}, or remove that column if these are they."
        )
    wanted = [n for n, name in enumerate(names) if name not in ("", UNUSED)]
    cells = frame.iloc[:, wanted].set_axis([names[n] for n in wanted], axis=1)
    table = Table(label, layout, _data_rows(cells, layout), separator, others)
    table.require(*layout.required)
    for n, name in enumerate(names):
        if not name and (row := frame.iloc[:, n].first_valid_index()) is not None:
            raise InputError(f"{label}, row {row}: column {n + 1} has a value but no name. Name or clear it.")
    return table


def _data_rows(cells: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Leave out empty rows, and a last row of totals."""
    empty = np.ones(len(cells), dtype=bool)
    for column in cells:
        empty &= cells[column].isna().to_numpy()
        if not empty.any():
            break
    cells = cells[~empty] if empty.any() else cells
    labels = cells.iloc[-1:].filter([layout.key, *layout.dates]).to_numpy().ravel()
    is_total = any(re.fullmatch(TOTAL, str(cell)) for cell in labels)
    return cells.iloc[:-1] if is_total and not (len(labels) > 1 and pd.notna(labels).all()) else cells
