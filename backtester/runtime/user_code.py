"""A user's strategy file and the modules beside it that it imports, carried as text.

The text is read afresh for every run and no bytecode is kept, so an edit always takes effect. It travels
with the tasks, so workers on other machines need no copy.
"""

import ast
import linecache
import multiprocessing.context
import sys
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source, spec_from_file_location
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any, NamedTuple

from backtester.errors import InputError
from backtester.runtime.imports import imported_names, module_name, with_imports

ENTRY = "_backtester_strategy"  # not the file's own name, which may be a library's too
SCRIPT = "__main__.py"  # what a script that ran its own strategy is saved as
_PACKAGE = __name__.partition(".")[0]
_swap = threading.RLock()
_imported: dict[str, dict[str, ModuleType]] = {}  # by run: a process imports the code once


class ModuleText(NamedTuple):
    file: str
    text: bytes
    package_folders: list[str] | None


def is_installed(file: str) -> bool:
    """Whether a file belongs to Python or to an installed library."""
    standard = str(Path(threading.__file__).parent)
    return "site-packages" in file or "dist-packages" in file or file.startswith((standard, "<frozen"))


def is_library(name: str) -> bool:
    if name in sys.stdlib_module_names:
        return True
    found = PathFinder.find_spec(name, [folder for folder in sys.path if is_installed(folder)])
    return bool(found and found.origin)


def _modules_in(folder: Path) -> dict[str, Path | None]:
    """What could be imported from a folder, with its file; a bare folder of modules has none."""
    found: dict[str, Path | None] = {}
    for path in sorted(folder.iterdir()):
        with suppress(OSError):  # a neighbour that we may not read
            if path.suffix == ".py":
                found[path.stem] = found.get(path.stem) or path
            elif (path / "__init__.py").is_file():
                found[path.name] = path / "__init__.py"
            elif path.name.isidentifier() and (any(path.glob("*.py")) or any(path.glob("*/*.py"))):
                found[path.name] = None
    return {name: file for name, file in found.items() if name not in (_PACKAGE, "__main__")}


def own_modules(folder: Path) -> set[str]:
    """The names that a strategy in `folder` imports from there."""
    return set() if is_installed(str(folder)) else {name for name in _modules_in(folder) if not is_library(name)}


class UserCode(MetaPathFinder, Loader):
    """A module beside the strategy comes before any namesake on `sys.path`, wherever the run was started."""

    def __init__(self, path: Path) -> None:
        self._folder = str(path.parent)
        self._run = uuid.uuid4().hex
        self._sources = {ENTRY: ModuleText(str(path), path.read_bytes(), None)}
        beside = {} if is_installed(self._folder) else _modules_in(path.parent)
        self._own = {ENTRY, *(name for name in beside if not is_library(name))}
        self._clashes = {name: file for name, file in beside.items() if name not in self._own and file and file != path}
        self.files = {path.name: self._sources[ENTRY].text}  # by path from the folder

    def gather(self) -> None:
        """Add to `files` what was imported so far and what may be later, and run that very text from now on."""
        folder = Path(self._folder)
        for file, text, _ in self._sources.values():
            if file.endswith(".py") and Path(file).is_relative_to(folder):
                self.files.setdefault(Path(file).relative_to(folder).as_posix(), text)
        self.files = with_imports(self.files, folder, self._own)
        self._serve(self.files)

    @property
    def is_whole(self) -> bool:
        """Whether `files` import only each other, libraries and backtester."""
        names = {
            name.partition(".")[0]
            for file, text in self.files.items()
            for name in imported_names(text, ".".join(PurePosixPath(file).parent.parts))
        }
        return all(name in self._own or name == _PACKAGE or is_library(name) for name in names)

    def _serve(self, files: dict[str, bytes]) -> None:
        for file, text in files.items():
            path = Path(self._folder, file)
            if self._owns(name := module_name(file)):
                self._sources[name] = ModuleText(
                    str(path), text, [str(path.parent)] if path.stem == "__init__" else None
                )
            for bare in PurePosixPath(file).parents[:-1]:
                empty = ModuleText(str(bare), b"", [str(self._folder / Path(bare))])
                self._sources.setdefault(module_name(str(bare)), empty)

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Inside, `import` gives this run's modules. Outside, the process's own are back in place."""
        with _swap:
            if self._run not in _imported:
                _imported.clear()
            theirs = self._take_modules()
            sys.modules.update(_imported.get(self._run, {}))
            sys.meta_path.insert(0, self)
            inherited = vars(multiprocessing.current_process())["_config"]  # copied to each process that it starts
            inherited[self._run] = _Heirloom(self)
            try:
                yield
            finally:
                inherited.pop(self._run, None)
                sys.meta_path.remove(self)
                _imported[self._run] = self._take_modules()
                sys.modules.update(theirs)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._sources:
            found = PathFinder.find_spec(name, path or [self._folder]) if self._owns(name) else None
            if found is None or not (found.origin is None or found.origin.endswith(".py")):
                return None
            folders = found.submodule_search_locations
            text = Path(found.origin).read_bytes() if found.origin else b""  # a bare folder has no code
            self._sources[name] = ModuleText(found.origin or name, text, None if folders is None else list(folders))
        source = self._sources[name]
        return spec_from_file_location(
            name, source.file, loader=self, submodule_search_locations=source.package_folders
        )

    def exec_module(self, module: ModuleType) -> None:
        file, text, _ = self._sources[module.__name__]
        self._refuse_clashes(ast.parse(text, file))
        code = compile(text, file, "exec", dont_inherit=True)
        linecache.cache[file] = (len(text), None, decode_source(text).splitlines(keepends=True), file)
        exec(code, vars(module))

    def _refuse_clashes(self, tree: ast.AST) -> None:
        """The process needs the library, so the user's namesake could never be the one imported."""
        names = [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
        names += [node.module or "" for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and not node.level]
        for top in (name.partition(".")[0] for name in names):
            if top in self._clashes:
                raise InputError(
                    f"{self._clashes[top]} has the name of a standard or installed module, '{top}'. "
                    f"Rename it, say to my_{top}."
                )

    def _owns(self, name: str) -> bool:
        return name.partition(".")[0] in self._own

    def _take_modules(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if self._owns(name)}


class _Heirloom:
    """Makes the code importable in a process that the strategy spawns. Without it, a `Pool` waits for ever."""

    def __init__(self, code: UserCode) -> None:
        self._code = code

    def __reduce__(self) -> tuple[Any, ...]:
        # joblib's processes outlive the run, and would serve the next one with this one's code.
        launcher = type(multiprocessing.context.get_spawning_popen()).__module__
        return (_inherit, (self._code,)) if launcher.startswith("multiprocessing") else (tuple, ())


def _inherit(code: UserCode) -> _Heirloom:
    sys.meta_path.insert(0, code)
    return _Heirloom(code)
