"""Replacing a folder's files with one commit point.

The folder itself stays, as it may be a mount point or hold the user's notes. All the old files move out before any
new one moves in, and the manifest moves last: that is the commit. Until then readers are shown the old files, wherever
they lie, and the next writer puts them back.
"""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from backtester.output.manifest import MANIFEST, Manifest
from backtester.output.trees import files_in


class Swap:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.scratch = folder / f"{MANIFEST}-saving"
        self.new, self.old = self.scratch / "new", self.scratch / "old"

    @property
    def under_way(self) -> bool:
        return self.old.exists() and (self.new / MANIFEST).exists()

    def committed(self) -> dict[str, Path]:
        """Everything in the folder, by name, as of the last commit."""
        paths = {path.name: path for path in self.folder.iterdir() if not path.name.startswith(MANIFEST)}
        if self.under_way:
            for name in self._moved_in():
                paths.pop(name, None)
            paths |= {path.name: path for path in self.old.iterdir()}
        return paths

    def commit(self, outgoing: Iterable[str]) -> None:
        """Put what is in `new`, with its manifest, in the place of the `outgoing` files."""
        for path in files_in(self.new):
            with path.open("rb+") as file:  # or a power cut could keep the commit and lose the content
                os.fsync(file.fileno())
        self.old.mkdir()
        for name in outgoing:
            (self.folder / name).replace(self.old / name)
        for name in [*Manifest.read(self.new).checksums, MANIFEST]:
            (self.new / name).replace(self.folder / name)

    def settle(self) -> None:
        """Undo a swap that did not reach its commit, and clear away the scratch. Safe to interrupt and repeat."""
        if self.under_way:
            for name in self._moved_in():
                if (self.folder / name).exists():
                    (self.folder / name).replace(self.new / name)
                else:
                    (self.new / name).touch()
            for path in list(self.old.iterdir()):
                path.replace(self.folder / path.name)
            self.old.rmdir()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _moved_in(self) -> list[str]:
        return [name for name in Manifest.read(self.new).checksums if not (self.new / name).exists()]


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for other processes to finish with the folder. Where it cannot be locked, checksums catch a clash."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network disks have no locks
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)
