"""What a strategy hands the report beside its scores. None of it affects a trade."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import TypeAlias, TypeVar

import pandas as pd

from backtester.errors import InputError

GROUP = "group"  # a column by this name says who is compared with whom
_TAKEN = re.compile(r"date|ticker|name|rank|score|traded|members|priced|coverage|(share_)?scored|positions|.*_ic")


class Exhibit(ABC):
    """A diagnostic with a picture of its own in the report."""

    @abstractmethod
    def summary(self) -> dict[str, float | pd.Series]:
        """The figures and columns that stand for it in the tables."""


Diagnostic: TypeAlias = float | pd.Series | Exhibit
_Kind = TypeVar("_Kind", bound=Exhibit)


@dataclass(frozen=True)
class Diagnostics:
    """Those of one decision."""

    figures: dict[str, float] = field(default_factory=dict)  # a column of decisions.csv each, and a chart
    columns: dict[str, pd.Series] = field(default_factory=dict)  # by ticker, for scores.csv and picks.csv
    exhibits: dict[str, Exhibit] = field(default_factory=dict)

    @classmethod
    def of(cls, values: Mapping[str, Diagnostic]) -> "Diagnostics":
        found = cls()
        for name, value in values.items():
            if _TAKEN.fullmatch(name):
                raise InputError(f"The tables already have a column like '{name}'. Give the diagnostic another name.")
            if isinstance(value, Exhibit):
                found |= cls.of(value.summary()) | cls(exhibits={name: value})
            elif isinstance(value, pd.Series) and value.index.is_unique:
                found.columns[name] = value.astype("Int64") if value.dtype.kind in "iu" else value.copy()
            elif isinstance(value, Real):
                found.figures[name] = int(value) if isinstance(value, Integral) else float(value)
            else:
                raise InputError(f"The diagnostic '{name}' should be a number, or a Series with each ticker once.")
        return found

    def __or__(self, later: "Diagnostics") -> "Diagnostics":
        return Diagnostics(self.figures | later.figures, self.columns | later.columns, self.exhibits | later.exhibits)

    def table(self, tickers: pd.Index) -> pd.DataFrame:
        """Tickers x columns."""
        return pd.DataFrame({name: column.reindex(tickers) for name, column in self.columns.items()}, tickers)

    def exhibit(self, kind: type[_Kind]) -> _Kind | None:
        return next((each for each in self.exhibits.values() if isinstance(each, kind)), None)
