"""A strategy's files as a result kept them, imported from memory whatever is on the disk today."""

import uuid
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType

from backtester.runtime.imports import module_name
from backtester.runtime.user_code import ENTRY, SCRIPT, ModuleText, UserCode, is_library

_in_script = ContextVar("in_script", default=False)


class _Defined(BaseException):
    """The script has come to its own first backtest."""


class SavedCode(UserCode):
    """`path` is where the strategy's file was, so that it finds its own data files; `entry` is its key in `files`."""

    def __init__(self, path: Path, files: dict[str, bytes], entry: str, addition: str = "") -> None:
        self.files, self._is_script = files, entry == SCRIPT
        self._folder, self._run, self._clashes = str(path.parents[entry.count("/")]), uuid.uuid4().hex, {}
        self._own = {ENTRY}
        self._sources = {ENTRY: ModuleText(str(path), files[entry], None)}
        for top in {module_name(file).partition(".")[0] for file in files if file != SCRIPT}:
            if top != module_name(entry) or not is_library(top):
                self._own.add(top)
        if "/" in entry:  # a module of a package needs its own name, for relative imports
            alias = f"import importlib, sys\nhome = importlib.import_module({module_name(entry)!r})\n"
            self._sources[ENTRY] = ModuleText(ENTRY, f"{alias}{addition}\nsys.modules[__name__] = home".encode(), None)
        self._serve(files)

    def gather(self) -> None:
        """Nothing is added to what was saved."""

    def exec_module(self, module: ModuleType) -> None:
        token = _in_script.set(self._is_script and module.__name__ == ENTRY)
        try:
            with suppress(_Defined):
                super().exec_module(module)
        finally:
            _in_script.reset(token)


def stop_saved_script() -> None:
    """A saved script is read for its classes. Left to go on, it would run its backtests, and save over them."""
    if _in_script.get():
        raise _Defined
