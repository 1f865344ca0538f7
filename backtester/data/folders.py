"""A dataset's folder: which file holds each table, and what `dataset.toml` says."""

import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from backtester.data.schema import DAILY, FORMAT, NEWEST_FORMAT, OPTIONAL_TABLES, PRICES
from backtester.errors import InputError
from backtester.output.folders import whole_files
from backtester.output.manifest import Manifest
from backtester.output.swap import Swap
from backtester.tables.files import DATA_SUFFIXES, find_files
from backtester.tables.headers import meant_for

T = TypeVar("T")

_SETTINGS = {
    "format": (int, "a whole number"),
    "name": (str, "text"),
    "simulated": (bool, "true or false"),
    "split_adjusted": (bool, "true or false"),
}


def existing_folder(folder: str | Path) -> Path:
    """The path with `~` expanded. Raises unless it is a folder."""
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        problem = "is a file" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {problem}. A dataset is a folder with prices.csv or prices.parquet in it.")
    return folder


@contextmanager
def _opening(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        name = error.filename or folder
        raise InputError(f"{name} cannot be opened ({error.strerror}). Check its permissions.") from None


def _whole(folder: Path, needed: list[str] | None = None) -> dict[str, Path]:
    remedy = f"Save or fetch it again. If you made the change yourself, run: backtester check --accept {folder}"
    with _opening(folder):
        return whole_files(folder, remedy, needed)


def as_saved(source: T) -> T | Path:
    """`source`, checked like a dataset's tables if it is the path of a file in a saved folder."""
    if (
        isinstance(source, str | Path)
        and (path := Path(source).expanduser()).name in Manifest.read(path.parent).checksums
    ):
        return _whole(path.parent, [path.name]).get(path.name, path)
    return source


def find_tables(folder: Path) -> dict[str, Path]:
    """The file of each table that is there, of which prices must be one. A saved folder must be whole."""
    files = _whole(folder).values()
    found = find_files(folder, files, (layout.name for layout in (PRICES, *OPTIONAL_TABLES) if layout is not DAILY))
    with suppress(InputError):  # in format 1, files of such a name were the user's own affair
        found |= find_files(folder, files, [DAILY.name])
    if PRICES.name not in found:
        raise InputError(
            f"{folder} has no prices.csv, prices.xlsx or prices.parquet. "
            "Add one with the columns date, ticker, adj_close."
        )
    return found


def unused_files(folder: Path, used: Collection[Path]) -> list[str]:
    """The names of the folder's other data files."""
    files = {name: path for name, path in _whole(folder, []).items() if path.suffix.lower() in DATA_SUFFIXES}
    return sorted(name for name, path in files.items() if path not in used and not name.startswith((".", "~$")))


def read_description(folder: Path) -> dict[str, Any]:
    """The dataset's `name`, its benchmark's, and its flags."""
    with _opening(folder):
        path = Swap(folder).committed().get("dataset.toml")
    try:
        given = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read ({error}). Mend it, as UTF-8 TOML, or remove it.") from None
    for key, value in given.items():
        if key in _SETTINGS and type(value) is not _SETTINGS[key][0]:
            raise InputError(f"{path}: {key} must be {_SETTINGS[key][1]}, not {value!r}.")
        if key not in _SETTINGS and (meant := meant_for(key, _SETTINGS)):
            raise InputError(f"{path}: unknown key '{key}'. Did you mean '{meant}'?")
    if not FORMAT <= (version := given.get("format", FORMAT)) <= NEWEST_FORMAT:
        remedy = "Upgrade backtester." if version > NEWEST_FORMAT else f"Write format = {FORMAT}."
        raise InputError(f"{path} says format {version}, and this version reads up to {NEWEST_FORMAT}. {remedy}")
    return {
        "name": given.get("name", folder.resolve().name),
        # Folders made before this key had a meaning may hold anything under it, and must still open.
        "benchmark_name": benchmark if isinstance(benchmark := given.get("benchmark"), str) else None,
        **{flag: given.get(flag, False) for flag in ("simulated", "split_adjusted")},
    }
