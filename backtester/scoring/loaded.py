"""A strategy once it is found, which makes fresh copies of itself in any process."""

import copy
import importlib
import pickle
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from backtester.data.scores import ScoreTable
from backtester.runtime.blame import blamed_on
from backtester.runtime.context import Context
from backtester.runtime.literals import decode
from backtester.runtime.sending import pickled_with
from backtester.runtime.user_code import ENTRY, UserCode, is_installed
from backtester.scoring.built_in import BUILT_IN, built_in_folder
from backtester.scoring.strategy import (
    BaseStrategy,
)


@dataclass
class LoadedStrategy:
    """A strategy and its settings, in a form that can be sent to a worker."""

    use: str  # as a config would name it
    name: str
    settings: dict[str, Any]
    context: Context
    learns: bool
    code: UserCode | None = None  # a file's text, or else
    template: BaseStrategy | None = None  # an object to copy
    arguments: dict[str, Any] | None = None  # for the class, as the config has them; unknown for a user's object
    table: ScoreTable | None = None  # scores that were given, so that there is nothing to ask
    probed: bool = False  # by the audit: one copy serves all dates, and no score or prediction comes from the cache
    _kept: BaseStrategy | None = field(default=None, repr=False)

    @contextmanager
    def fresh(self, date: pd.Timestamp | None = None) -> Iterator[Any]:
        """Yield a new copy. An exception in the block is shown with the date and the user's own line."""
        when = f"on the decision of {date:%Y-%m-%d}" if date else "before its first decision"
        with self.code.importable() if self.code else nullcontext(), blamed_on_strategy(f"{self.name} failed {when}"):
            strategy = self._kept or self._copy()
            self._kept = strategy if self.probed else None
            yield strategy

    def history_days(self) -> int:
        with self.fresh() as user:
            return int(user.history_days)

    def _copy(self) -> BaseStrategy:
        if self.template is not None:
            strategy = copy.deepcopy(self.template)
        else:
            strategy = getattr(importlib.import_module(ENTRY), self.name)(
                **decoded(copy.deepcopy(self.arguments or {}))
            )
        vars(strategy)["context"] = self.context  # it may be a frozen dataclass
        return strategy

    def __reduce__(self) -> tuple[Any, ...]:
        """Send the class's code along, unless it is installed: the worker may have none, or an older one."""
        home = type(self.template).__module__
        file = getattr(sys.modules.get(home), "__file__", None)
        by_value = file and not is_installed(file) and not home.startswith(BUILT_IN)
        return _unpickle, (pickled_with(sys.modules[home] if by_value else None, vars(self)),)


def _unpickle(state: bytes) -> LoadedStrategy:
    return LoadedStrategy(**pickle.loads(state))


def decoded(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: decode(value, f"strategy.{name}") for name, value in settings.items()}


def blamed_on_strategy(failure: str) -> AbstractContextManager[None]:
    return blamed_on(failure, also_ours=built_in_folder())
