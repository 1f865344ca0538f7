"""Tables, figures and text as the files of a saved folder."""

import datetime
import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from backtester.output.folders import staged_folder
from backtester.output.trees import write_tree

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_START = r"^(?='*\s*[=+\-@\t\r])"


def save_files(folder: str | Path, files: Mapping[str, Any], kind: str) -> Path:
    """Write each value under its name: a DataFrame as `.csv`, a mapping as `.json`, text as it is.

    A name that ends in `/` is a subfolder, given as bytes by relative path.
    """
    folder = Path(folder).expanduser()
    with staged_folder(folder, kind) as staging:
        for name, content in files.items():
            if name.endswith("/"):
                write_tree(staging / name, content)
                continue
            if name.endswith(".csv"):
                text = _as_plain_text(content).to_csv(index=False, lineterminator="\n")
            elif name.endswith(".json"):
                text = content if isinstance(content, str) else json.dumps(content, indent=2, allow_nan=False) + "\n"
            else:
                text = content
            (staging / name).write_text(text, encoding="utf-8")
    return folder


def plain(value: Any) -> Any:
    """`value` as JSON would give it back: Python numbers, lists and ISO dates, with None for NaN."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, datetime.date):
        return f"{value:%Y-%m-%d}"
    if hasattr(value, "dtype"):
        return value.tolist() if value.dtype.kind in "iub" else plain(value.tolist())
    return repr(value)


def _as_plain_text(table: "pd.DataFrame") -> "pd.DataFrame":
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    guarded = table.apply(_rewritten, args=(_FORMULA_START, "'")) if len(table) else table
    return guarded.set_axis(_rewritten(table.columns.to_series(), _FORMULA_START, "'"), axis=1)


def without_guards(cells: "pd.Series") -> "pd.Series":
    """Undo the apostrophes in a column that `save_files` wrote."""
    return _rewritten(cells, _FORMULA_START + "'", "")


def _rewritten(cells: "pd.Series", pattern: str, replacement: str) -> "pd.Series":
    texts = cells.unique() if cells.dtype.kind == "O" else []
    found = [text for text in texts if isinstance(text, str) and re.match(pattern, text)]
    return cells.replace({text: re.sub(pattern, replacement, text) for text in found}) if found else cells
