"""A subfolder of a saved folder, as bytes by relative path. It is saved, checked and replaced as one."""

from collections.abc import Mapping
from pathlib import Path


def files_in(path: Path) -> list[Path]:
    """A file itself, or every file under a folder."""
    return sorted(each for each in path.rglob("*") if each.is_file()) if path.is_dir() else [path]


def write_tree(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def read_tree(folder: Path, suffixes: tuple[str, ...]) -> dict[str, bytes]:
    paths = (path for path in files_in(folder) if path.suffix in suffixes)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
