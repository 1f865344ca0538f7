"""A folder with a file for each table."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa

from backtester.errors import InputError
from backtester.output.folders import TABLE_SUFFIXES
from backtester.tables.headers import meant_for

DATA_SUFFIXES = (*TABLE_SUFFIXES, ".txt", ".xls", ".ods", ".json", ".gz", ".zip", ".pq", ".feather")


def find_files(folder: Path, present: Iterable[Path], names: Iterable[str]) -> dict[str, Path]:
    """The file of each named table among those `present`. A file that was meant as a table is never passed over."""
    files = sorted(path for path in present if path.suffix.lower() in DATA_SUFFIXES)
    found = {}
    for name in names:
        paths = [path for path in files if path.stem.lower() == name and path.suffix.lower() in TABLE_SUFFIXES]
        if len(paths) > 1:
            raise InputError(f"{folder} has both {paths[0].name} and {paths[1].name}. Remove one of them.")
        if paths:
            found[name] = paths[0]
        elif near := [path for path in files if meant_for(path.name.split(".")[0], [name])]:
            raise InputError(
                f"{near[0]} would not be read. If it is the {name} table, save it as {name}.csv, "
                f"{name}.xlsx or {name}.parquet; if not, move it out of the folder."
            )
    return found


def write_table(folder: Path, name: str, table: pd.DataFrame | pa.Table) -> None:
    """Write the columns, without any index, as Parquet, which keeps their types."""
    import pyarrow.parquet as pq

    path = folder / f"{name}.parquet"
    if isinstance(table, pd.DataFrame):
        table.to_parquet(path, index=False)
    else:
        pq.write_table(table, path)
