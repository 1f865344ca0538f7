"""Finding a strategy by name, file or object."""

import copy
import importlib
import pkgutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from backtester.data.scores import ScoreTable, is_score_table
from backtester.errors import InputError, suggestion
from backtester.runtime.context import Context
from backtester.runtime.imports import file_and_class
from backtester.runtime.saved_code import SavedCode, stop_saved_script
from backtester.runtime.user_code import ENTRY, UserCode
from backtester.scoring.built_in import BUILT_IN, built_in_folder, library_signals
from backtester.scoring.loaded import LoadedStrategy, blamed_on_strategy, decoded
from backtester.scoring.strategy import (
    BaseStrategy,
    LearningStrategy,
    Scores,
    check_methods,
    check_settings,
    settings_of,
)

UNSAVED_TABLE = "(a table of scores)"


def _built_in(name: str) -> type[BaseStrategy]:
    modules = [module.name for module in pkgutil.iter_modules([str(built_in_folder())]) if not module.ispkg]
    if name in modules:
        return _only_class(importlib.import_module(f"{BUILT_IN}.{name}"), name, "")
    if name not in (library := library_signals()):
        choices = suggestion(name, {*modules, *library})
        raise InputError(f"strategy.use: '{name}' is neither a .py file nor a built-in. {choices}")
    return library[name]


@dataclass(frozen=True)
class SavedStrategy:
    """Stands for a config's `use`, to run a result's own copy of the code."""

    use: str
    code: SavedCode
    name: str  # of the class; empty for the file's only one


def load_strategy(table: dict[str, Any], context: Context) -> LoadedStrategy:
    """`table` is a config's `[strategy]`; from Python, its `use` may be a class or an object."""
    stop_saved_script()
    settings = dict(table)
    use = settings.pop("use", None)
    if isinstance(use, SavedStrategy):
        return replace(_from_code(use.code, Path(use.use), use.name, settings, context), use=use.use)
    if is_score_table(use):
        return _from_table(use, settings, context)
    if isinstance(use, str) and ".py" in use:
        return _from_file(use, settings, context)
    arguments, settings = None if isinstance(use, BaseStrategy) else settings, decoded(settings)
    if isinstance(use, str):
        if use == UNSAVED_TABLE:
            raise InputError("strategy.use: the scores were given in Python. Name a file of them, such as scores.csv.")
        if use.startswith("__main__."):
            raise InputError(f"strategy.use: {use} was defined in a notebook. Put it in a .py file, and name that.")
        template = _built_in(use)(**settings)
    elif isinstance(use, type) and issubclass(use, BaseStrategy):
        with blamed_on_strategy(f"{use.__name__} could not be set up"):
            template = use(**settings)
    elif isinstance(use, BaseStrategy):
        if settings and type(use).__init__ is not BaseStrategy.__init__:
            name = type(use).__name__
            raise InputError(
                f"{name} has its own __init__, which new settings must go through. Pass {name}, not {name}()."
            )
        template = copy.deepcopy(use)
        checked = check_settings(type(use), settings_of(use) | settings)
        vars(template).update({name: checked[name] for name in settings})  # the rest were validated once already
    else:
        raise InputError(
            f"strategy.use should be a built-in's name, a .py file, a table of scores or a Strategy; got {use!r}."
        )
    kind = type(template)
    check_methods(kind)
    resolved, learns = _all_settings(template, settings), isinstance(template, LearningStrategy)
    return LoadedStrategy(_address(kind), kind.__name__, resolved, context, learns, None, template, arguments)


def _from_table(source: Any, settings: dict[str, Any], context: Context) -> LoadedStrategy:
    use = str(Path(source).expanduser().resolve()) if isinstance(source, str | Path) else UNSAVED_TABLE
    template, table = Scores(**settings), ScoreTable.read(source)
    return LoadedStrategy(use, table.label, settings_of(template), context, False, None, template, settings, table)


def _from_file(use: str, settings: dict[str, Any], context: Context) -> LoadedStrategy:
    file, name = file_and_class(use)
    path = Path(file).resolve()
    if not path.is_file():
        raise InputError(f"strategy.use: there is no file {path}. A path in a config is relative to the config.")
    return _from_code(UserCode(path), path, name, settings, context)


def _from_code(code: UserCode, path: Path, name: str, settings: dict[str, Any], context: Context) -> LoadedStrategy:
    with code.importable(), blamed_on_strategy(f"{path.name} could not be loaded"):
        kind = _only_class(importlib.import_module(ENTRY), path.name, name)
        check_methods(kind)
        given = decoded(settings)  # here, since a value may be of a class in the user's file
        resolved = _all_settings(kind(**given), given)
    code.gather()
    name, learns = name or kind.__name__, issubclass(kind, LearningStrategy)
    return LoadedStrategy(f"{path}:{name}", name, resolved, context, learns, code, arguments=settings)


def _all_settings(strategy: BaseStrategy, given: dict[str, Any]) -> dict[str, Any]:
    """An `__init__` of the user's own may skip validation, and may take arguments that are no attributes."""
    return given | check_settings(type(strategy), settings_of(strategy))


def _only_class(module: ModuleType, source: str, name: str) -> type[BaseStrategy]:
    found = {
        key: value for key, value in vars(module).items() if isinstance(value, type) and issubclass(value, BaseStrategy)
    }
    own = {key: kind for key, kind in found.items() if kind.__module__ == module.__name__}
    if name:
        if name not in found:
            raise InputError(f"{source} has no strategy '{name}'. {suggestion(name, own)}")
        return found[name]
    if not own:
        raise InputError(f"{source} defines no subclass of backtester.Strategy. `backtester new NAME` writes one.")
    if len(set(own.values())) > 1:
        raise InputError(f'{source} defines {", ".join(own)}. Name one: use = "{source}:{next(iter(own))}".')
    return next(iter(own.values()))


def _address(kind: type) -> str:
    if kind.__module__.startswith(BUILT_IN):
        names = {signal: name for name, signal in library_signals().items()}
        return names.get(kind, kind.__module__.rpartition(".")[2])
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return f"{file}:{kind.__qualname__}" if file else f"{kind.__module__}.{kind.__qualname__}"
