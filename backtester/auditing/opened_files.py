"""The data files that a strategy opens by itself, whose contents the audit cannot cut off or scramble."""

import functools
import importlib
import os
import sys
import zoneinfo
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any
from urllib.parse import unquote, urlsplit

from backtester.runtime import cache
from backtester.runtime.user_code import is_installed

_PACKAGE = Path(__file__).resolve().parents[1]
_SYSTEM = [Path(folder).resolve() for folder in ("/proc", "/sys", "/etc", "/usr/share", *zoneinfo.TZPATH)]
_NOT_DATA = ("__pycache__", ".egg-info", ".dist-info", "joblib_memmapping_folder")
# These open files in C++, where Python's audit hooks see nothing.
_ARROW_READERS = {
    "pyarrow": ("memory_map", "input_stream"),
    "pyarrow.csv": ("read_csv", "open_csv"),
    "pyarrow.dataset": ("dataset",),
    "pyarrow.feather": ("read_table", "read_feather"),
    "pyarrow.ipc": ("open_file", "open_stream"),
    "pyarrow.json": ("read_json",),
    "pyarrow.parquet": ("read_table", "read_pandas"),
    "pyarrow.parquet.core": ("read_table", "ParquetFile.__init__", "ParquetDataset.__init__"),
}
_watchers: dict[object, set[str]] = {}


@contextmanager
def noting_files(files: set[str]) -> Iterator[None]:
    """Add to `files` each data file that this process reads during the block."""
    _add_hook()
    with ExitStack() as undo:
        for module, names in _ARROW_READERS.items():
            for name in names:
                *classes, attribute = name.split(".")
                owner = functools.reduce(getattr, classes, importlib.import_module(module))
                reader = getattr(owner, attribute)
                setattr(owner, attribute, _noting(reader, place=len(classes)))
                undo.callback(setattr, owner, attribute, reader)
        _watchers[undo] = files
        undo.callback(_watchers.pop, undo)
        yield


@functools.cache
def _add_hook() -> None:
    """Once, since Python cannot remove a hook. It does nothing outside `noting_files`."""
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watchers:
        return
    if event == "open" and not arguments[2] & (os.O_WRONLY | os.O_TRUNC):
        _note(arguments[0], Path.is_file)
    elif event == "sqlite3.connect":
        name = arguments[0]
        is_uri = isinstance(name, str) and name.startswith("file:")
        _note(unquote(urlsplit(name).path) if is_uri else name, Path.is_file)


def _noting(reader: Callable[..., Any], place: int) -> Callable[..., Any]:
    """`reader`, noting the path or paths at that place among its arguments."""

    @functools.wraps(reader)
    def read(*arguments: Any, **options: Any) -> Any:
        for source in arguments[place : place + 1] or options.values():
            for each in source if isinstance(source, list | tuple) else [source]:
                _note(each, Path.exists)  # a folder may be one table
        return reader(*arguments, **options)

    return read


def _note(name: object, is_there: Callable[[Path], bool]) -> None:
    if not isinstance(name, str | bytes | os.PathLike) or not name:
        return
    with suppress(OSError, ValueError, RuntimeError):  # a bad path is for its reader to report
        path = Path(os.fsdecode(name)).expanduser().resolve()
        if _is_data(path) and is_there(path) and not _importing_a_library(sys._getframe()):
            for files in list(_watchers.values()):
                files.add(str(path))


def _is_data(path: Path) -> bool:
    return not (
        path.suffix in (".py", ".pyc")
        or is_installed(str(path))
        or any(part in str(path) for part in _NOT_DATA)
        or any(path.is_relative_to(folder) for folder in (_PACKAGE, *_SYSTEM))
        or path.parent == cache.folder().resolve()
    )


def _importing_a_library(frame: FrameType | None) -> bool:
    """Whether the call comes from a library's import, which may read its settings, and not from the user's code."""
    while frame:
        file = frame.f_code.co_filename
        if file.startswith(("<frozen importlib", "<frozen zipimport")):
            return True
        if not is_installed(file) and file != __file__:
            return False
        frame = frame.f_back
    return False
