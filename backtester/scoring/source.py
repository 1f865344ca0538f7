"""The code of a strategy as text: kept with its results, and run again from there."""

import hashlib
import inspect
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from backtester.data.scores import ScoreTable
from backtester.runtime.imports import file_and_class, with_imports
from backtester.runtime.saved_code import SavedCode
from backtester.runtime.user_code import SCRIPT, own_modules
from backtester.scoring.built_in import BUILT_IN, built_in_folder
from backtester.scoring.loaded import LoadedStrategy
from backtester.scoring.loading import SavedStrategy

TABLE_HASH = "scores.sha256"
SUFFIXES = (".py", ".sha256")
_BUILT_IN = BUILT_IN.rpartition(".")[2]


def source_of(strategy: LoadedStrategy) -> dict[str, bytes]:
    """The strategy's file and those beside it that it imports, by relative path. A table of scores gives its hash."""
    if strategy.table is not None:
        return {TABLE_HASH: _table_hash(strategy.table).encode()}
    return dict(strategy.code.files if strategy.code else _class_source(type(strategy.template)))  # type: ignore[arg-type]


def hash_of(source: dict[str, bytes]) -> str:
    """It ignores line ends, as Python does, and as git rewrites them between systems."""
    texts = sorted((name, text.replace(b"\r\n", b"\n")) for name, text in source.items())
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:16]


def restored(use: str, source: dict[str, bytes]) -> SavedStrategy | str:
    """What a resolved config's `use` must be for `source` to run. It stays as it is where that holds no such file."""
    addition = ""
    file, name = file_and_class(use)
    if name:
        path = Path(file.replace("\\", "/"))
        entries = [key for key in source if f"/{path.as_posix()}".endswith(f"/{key}")]
        entry = SCRIPT if SCRIPT in source else max(entries, key=len, default="")
    else:
        entry = f"{_BUILT_IN}/{use}.py"
        if entry not in source:
            entry, name, addition = f"{_BUILT_IN}/library/__init__.py", "Saved", f"home.Saved = home.SIGNALS[{use!r}]"
        path = built_in_folder().parent / entry
    return SavedStrategy(use, SavedCode(path, source, entry, addition), name) if entry in source else use


def _table_hash(table: ScoreTable) -> str:
    digest = hashlib.sha256(repr((list(table.tickers), table.is_screen)).encode())
    digest.update(table.keys.astype("<i8").tobytes())
    digest.update(table.values.astype("<f8").tobytes())
    return digest.hexdigest()


@lru_cache(maxsize=256)  # a class stays as it was imported, whatever becomes of its file
def _class_source(kind: type) -> dict[str, bytes]:
    module = sys.modules.get(kind.__module__)
    path = Path(getattr(module, "__file__", None) or "")
    if path.suffix != ".py" or not path.is_file():
        return _typed_source(kind)
    package = (getattr(module, "__package__", None) or "").replace(BUILT_IN, _BUILT_IN)
    parts = tuple(package.split("."))
    if path.parent.parts[-len(parts) :] != parts:
        parts = ()
    folder = path.parents[len(parts)]
    entry = SCRIPT if kind.__module__ == "__main__" and not parts else "/".join([*parts, path.name])
    beside = () if kind.__module__.startswith(BUILT_IN) else own_modules(folder)
    return with_imports({entry: path.read_bytes()}, folder, [*parts[:1], *beside])


def _typed_source(kind: type) -> dict[str, bytes]:
    """Of a class typed in a notebook, Python can give the methods at most."""
    texts = []
    for base in (base for base in kind.__mro__ if base.__module__ == kind.__module__):
        for member in vars(base).values():
            with suppress(OSError, TypeError):
                texts.append(inspect.getsource(member))
    return {"notebook.py": "\n".join([f"class {kind.__name__}:", *texts]).encode()} if texts else {}
