"""A command's default folder: named for its source, and never one that another source wrote."""

import os
from itertools import chain, count
from pathlib import Path

from backtester.defaults import DEMO
from backtester.output.manifest import MANIFEST
from backtester.runtime.imports import file_and_class

REPORTS = Path("reports")
SOURCE = f"{MANIFEST}-source"  # in a default folder: what it was made from


def default_folder(kind: str, source: str) -> Path:
    """`reports/study` for `study.toml`. If that is taken, `reports/b-study` for `b/study.toml`, or a number."""
    path, class_name = _parts(source)
    name = "-".join(filter(None, [path.stem, class_name, "" if kind == "run" else kind]))
    names = [name]
    if source and (parent := path.resolve().parent) != Path.cwd():
        has_namesake_here = Path(path.name).exists() or name == DEMO  # which has the better claim
        names = [*([] if has_namesake_here else names), f"{parent.name}-{name}"]
    folders = (REPORTS / each for each in chain(names, (f"{names[-1]}-{n}" for n in count(2))))
    return next(
        folder
        for folder in folders
        if not (folder / SOURCE).exists() or (folder / SOURCE).read_bytes() in (b"", _identity(source))
    )


def unused_folder(kind: str, source: str) -> Path:
    """The default folder, or if that exists, the same with the first free number."""
    first = default_folder(kind, source)
    return next(each for each in chain([first], (Path(f"{first}-{n}") for n in count(2))) if not each.exists())


def claim(folder: Path, source: str) -> None:
    """Record that this default folder is that of `source`."""
    (folder / SOURCE).write_bytes(_identity(source))


def _parts(source: str) -> tuple[Path, str]:
    file, class_name = file_and_class(source)
    return Path(file).expanduser(), class_name


def _identity(source: str) -> bytes:
    """The same however the path was typed, and after the project has moved."""
    path, class_name = _parts(source)
    path = path.resolve()
    path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return os.fsencode(f"{path.as_posix()}:{class_name}")
