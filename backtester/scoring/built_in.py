"""Where the built-in strategies and the library of published signals are."""

import importlib
import inspect
from pathlib import Path

from backtester.scoring.strategy import (
    BaseStrategy,
)

BUILT_IN = "backtester.strategies"


def built_in_folder() -> Path:
    return Path(inspect.getfile(importlib.import_module(BUILT_IN))).parent


def library_names() -> list[str]:
    """The published signals, each of which is a built-in."""
    return list(library_signals())


def library_signals() -> dict[str, type[BaseStrategy]]:
    return dict(importlib.import_module(f"{BUILT_IN}.library").SIGNALS)
