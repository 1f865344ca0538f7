"""Writing results: whole or not at all, and never over files that someone else made."""

import datetime
import json
import math
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from backtester.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

MANIFEST = ".backtester"  # the kind of output, then the files that we wrote and so may replace
_FORMULA_START = r"^(?='*\s*[=+\-@\t\r])"


def require_writable(folder: Path, kind: str) -> None:
    """Refuse a folder that is not ours. Call it before long work, so that the refusal comes at once."""
    existing = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"{existing} is a file, not a folder. Choose another folder with --out.")
    if folder.exists() and any(folder.iterdir()) and not (folder / MANIFEST).exists():
        raise InputError(
            f"{folder} holds files that backtester did not write. Choose a new or empty folder with --out."
        )
    if (held := _manifest(folder)[:1]) not in ([], [kind]):
        raise InputError(f"{folder} holds backtester's {held[0]} output, which would be lost. Use another --out.")


def _manifest(folder: Path) -> list[str]:
    path = folder / MANIFEST
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []


@contextmanager
def staged_folder(folder: Path, kind: str) -> Iterator[Path]:
    """Yield a scratch folder whose files replace our earlier ones in `folder` if the block succeeds."""
    require_writable(folder, kind)
    folder = folder.resolve()
    staging = folder.with_name(f".{folder.name}-{uuid.uuid4().hex[:8]}")
    staging.mkdir(parents=True)
    try:
        yield staging
        names = sorted(path.name for path in staging.iterdir())
        (staging / MANIFEST).write_text("\n".join([kind, *names]), encoding="utf-8")
        if folder.exists():
            _replace_ours(folder, staging, names)
        else:
            staging.rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _replace_ours(folder: Path, staging: Path, names: list[str]) -> None:
    """Move file by file: the folder may hold the user's notes, or be a shell's current one."""
    present = {path.name for path in folder.iterdir()}
    ours = present.intersection(_manifest(folder)[1:])
    if theirs := sorted((present - ours).intersection(names)):
        raise InputError(f"{folder / theirs[0]} was not written by backtester. Move it, or use another --out.")
    for name in [MANIFEST, *names]:
        (staging / name).replace(folder / name)
    for name in ours.difference(names):
        (folder / name).unlink()


def save_files(folder: str | Path, files: Mapping[str, Any], kind: str) -> Path:
    """Write each value under its name: a DataFrame as `.csv`, a mapping as `.json`, text as it is."""
    folder = Path(folder).expanduser()
    with staged_folder(folder, kind) as staging:
        for name, content in files.items():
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
