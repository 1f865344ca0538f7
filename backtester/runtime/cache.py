"""Results of costly pure steps, stored under a hash of their inputs so that none can go stale.

An entry is one file, renamed into place, so runs can share the folder. Its checksum exposes damage.
"""

import functools
import hashlib
import inspect
import os
import pickle
import sys
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backtester.errors import InputError

DEFAULT_LIMIT_MB = 500
_SUFFIX = ".entry"
_BULKY = "bulky-"
_BLOCK = 4096  # the least disk space that a file takes


def folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("BACKTESTER_CACHE") or user_cache_path("backtester"))


def limit_bytes() -> int:
    megabytes = os.environ.get("BACKTESTER_CACHE_MB", str(DEFAULT_LIMIT_MB))
    if not megabytes.isdecimal():
        raise InputError(f"BACKTESTER_CACHE_MB should be a whole number of megabytes; got {megabytes!r}.")
    return int(megabytes) * 10**6


def content_key(step: Callable[..., Any], *inputs: Any) -> str:
    """A hash of the inputs, the code of the step's module, and the versions of the numerical libraries."""
    import joblib

    return joblib.hash((_code_version(step), inputs), "sha1")


def bulky_key(*inputs: object) -> str:
    """For a large value that is made from other entries, by any of our code or of the installed libraries.

    The inputs count by their `repr`.
    """
    return _BULKY + hashlib.sha256(repr((_installation(), inputs)).encode()).hexdigest()


@dataclass(frozen=True)
class Cache:
    enabled: bool = True

    def get(self, key: str) -> Any:
        """The stored value, or None if it is missing or damaged."""
        if not self.enabled:
            return None
        path = folder() / (key + _SUFFIX)
        try:
            stored_key, value = pickle.loads(zlib.decompress(path.read_bytes()))
        except (OSError, zlib.error):
            return None
        with suppress(OSError):
            os.utime(path)  # trimming drops the least recently used
        return value if stored_key == key else None

    def put(self, key: str, value: Any) -> None:
        if not self.enabled:
            return
        with suppress(OSError):  # a full or read-only cache costs time, not the run
            folder().mkdir(parents=True, exist_ok=True)
            partial = folder() / f"partial-{uuid.uuid4().hex}{_SUFFIX}"
            partial.write_bytes(zlib.compress(pickle.dumps((key, value)), 1))
            partial.replace(folder() / (key + _SUFFIX))


@contextmanager
def kept_within_limit() -> Iterator[None]:
    """Trim the cache afterwards, if the block added to it."""

    def changed_at() -> int:
        return folder().stat().st_mtime_ns if folder().exists() else 0

    limit, before = limit_bytes(), changed_at()
    try:
        yield
    finally:
        if changed_at() != before:
            trim(limit)


def entries() -> list[tuple[Path, int]]:
    """Each entry and its size on disk, the most recently used first."""
    found = []
    for path in folder().glob("*" + _SUFFIX):
        with suppress(OSError):  # another run may have just removed it
            status = path.stat()
            found.append((status.st_mtime_ns, path, max(status.st_size, _BLOCK)))
    return [(path, size) for _, path, size in sorted(found, reverse=True)]


def trim(limit: int) -> None:
    """Bulky entries get half of the room at most, so that they cannot push out the fits that they were made from."""
    bulky_room = limit // 2
    for path, size in entries():
        is_bulky = path.name.startswith(_BULKY)
        if is_bulky and size > bulky_room:
            is_kept = False
        else:
            limit, bulky_room = limit - size, bulky_room - size * is_bulky
            is_kept = limit >= 0
        if not is_kept:
            with suppress(OSError):
                path.unlink()


@functools.cache
def _installation() -> str:
    """A hash of all our code, and of the name and version of every library."""
    digest = hashlib.sha256(sys.version.encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    libraries = {path.name for folder in sys.path for path in Path(folder).glob("*.dist-info")}
    digest.update(repr(sorted(libraries)).encode())
    return digest.hexdigest()


@functools.cache
def _code_version(step: Callable[..., Any]) -> tuple[Any, ...]:
    from importlib.metadata import distributions

    libraries = ("numpy", "scipy", "pandas", "scikit-learn", "scikit-learn-intelex")
    versions = [found.version for name in libraries for found in list(distributions(name=name))[:1]]
    return step.__name__, Path(inspect.getfile(step)).read_bytes(), versions
