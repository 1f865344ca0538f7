"""A user's strategy file and the modules beside it that it imports, carried as text.

The text is read afresh for every run and no bytecode is kept, so an edit always takes effect. It travels
with the tasks, so workers on other machines need no copy.
"""

import linecache
import sys
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

ENTRY = "_backtester_strategy"  # not the file's own name, which may be a library's too
_PACKAGE = __name__.partition(".")[0]
_swap = threading.RLock()
_imported: dict[str, dict[str, ModuleType]] = {}  # by run: a process imports the code once


class _Source(NamedTuple):
    file: str
    text: bytes
    package_folders: list[str] | None


def is_installed(file: str) -> bool:
    """Whether a file belongs to Python or to an installed library."""
    standard = str(Path(threading.__file__).parent)
    return "site-packages" in file or "dist-packages" in file or file.startswith((standard, "<frozen"))


class UserCode(MetaPathFinder, Loader):
    def __init__(self, path: Path) -> None:
        self._folder = str(path.parent)
        self._run = uuid.uuid4().hex
        self._sources = {ENTRY: _Source(str(path), path.read_bytes(), None)}

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Inside, `import` gives this run's modules. Outside, the process's own are back in place."""
        with _swap:
            if self._run not in _imported:
                _imported.clear()
            theirs = self._take_modules()
            sys.modules.update(_imported.get(self._run, {}))
            sys.meta_path.insert(0, self)
            try:
                yield
            finally:
                sys.meta_path.remove(self)
                _imported[self._run] = self._take_modules()
                sys.modules.update(theirs)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._sources:
            found = None if name in sys.builtin_module_names else PathFinder.find_spec(name, path or self._path())
            if found is None or not self._owns(name, found):
                return None
            folders = found.submodule_search_locations
            text = Path(found.origin).read_bytes() if found.origin else b""  # a bare folder has no code
            self._sources[name] = _Source(found.origin or name, text, None if folders is None else list(folders))
        source = self._sources[name]
        return spec_from_file_location(
            name, source.file, loader=self, submodule_search_locations=source.package_folders
        )

    def exec_module(self, module: ModuleType) -> None:
        file, text, _ = self._sources[module.__name__]
        code = compile(text, file, "exec", dont_inherit=True)
        linecache.cache[file] = (len(text), None, decode_source(text).splitlines(keepends=True), file)
        exec(code, vars(module))

    def _path(self) -> list[str]:
        return [*sys.path, self._folder]

    def _owns(self, name: str, spec: ModuleSpec) -> bool:
        """Whether a module is the user's Python code in the strategy's folder."""
        place = spec.origin or next(iter(spec.submodule_search_locations or []), "")
        top = name.partition(".")[0]
        return (
            place.startswith(self._folder)
            and top not in (_PACKAGE, "__main__")
            and Path(place[len(self._folder) :].lstrip("/\\")).parts[:1] in ((top,), (f"{top}.py",))
            and (spec.origin is None or place.endswith(".py"))
            and not is_installed(place)
        )

    def _take_modules(self) -> dict[str, ModuleType]:
        specs = {name: getattr(module, "__dict__", {}).get("__spec__") for name, module in list(sys.modules.items())}
        names = [name for name, spec in specs.items() if name in self._sources or (spec and self._owns(name, spec))]
        return {name: sys.modules.pop(name) for name in names}
