"""A finished run: its tables and figures, saved and loaded."""

import io
import json
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from backtester.accounting.replay import replay
from backtester.api.agreement import disagreement
from backtester.api.page import Reported
from backtester.api.request import Data, Request
from backtester.backtesting.provenance import FORMAT
from backtester.backtesting.session import read_dataset
from backtester.backtesting.terms import account_of
from backtester.config import Config
from backtester.data.cutting import sealed
from backtester.data.dataset import Dataset
from backtester.diagnostics import GROUP
from backtester.errors import InputError
from backtester.evaluation.metrics import RunMetrics
from backtester.output import without_guards
from backtester.output.folders import whole_files
from backtester.output.manifest import Manifest
from backtester.output.swap import locked
from backtester.output.trees import read_tree
from backtester.report.details import RunDetails
from backtester.report.run import run_report
from backtester.report.run_summary import run_summary
from backtester.scoring.source import SUFFIXES, hash_of
from backtester.scoring.timeline import Timeline

TABLES = ("equity", "holdings", "trades", "scores", "decisions", "contributions")
_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError)
T = TypeVar("T")
_KINDS = {"ticker": "str", "side": "str", "reason": "str"}
_CONTRIBUTION_KINDS = {"sector": "str", "profit": "float"}  # elsewhere, a diagnostic may have these names


@dataclass(frozen=True, repr=False, eq=False)
class Result(Reported):
    """The tables have the columns of the CSV files of the same names."""

    kind = "run"

    name: str
    config: str  # resolved, as TOML
    figures: RunMetrics
    equity: pd.DataFrame
    holdings: pd.DataFrame
    trades: pd.DataFrame
    scores: pd.DataFrame
    decisions: pd.DataFrame
    contributions: pd.DataFrame | None  # None if it was saved without them
    details: RunDetails  # what the report needs besides
    dataset: Dataset | None = None  # not saved
    source: dict[str, bytes] = field(default_factory=dict)  # the strategy's files by path; none in format 1

    @property
    def simulated(self) -> bool:
        return self.figures.data.simulated

    def __repr__(self) -> str:
        return run_summary(self.name, self.figures)

    def report(self) -> str:
        tables = self.equity, self.decisions, self.scores, self.trades, self.contributions
        return run_report(self.name, self.config, self.figures, *tables, self.details)

    def files(self) -> dict[str, Any]:
        return {
            "config.toml": self.config,
            "details.json": json.dumps({"name": self.name, **self.details.dump()}, separators=(",", ":")),
            **{f"{name}.csv": table for name in TABLES if (table := getattr(self, name)) is not None},
            "source/": self.source,
        }

    @classmethod
    def load(cls, folder: str | Path) -> "Result":
        """Read a saved run. A folder that is cut, or mixed from two runs, is refused. Its code is never run."""
        folder = Path(folder).expanduser()
        if folder.is_file():
            raise InputError(f"{folder} is a file. Name the folder that `backtester run` wrote.")
        try:
            if (kind := Manifest.read(folder).kind) not in ("", cls.kind):
                raise InputError(
                    f"{folder} is not the whole output of `backtester run`, but that of {kind}. "
                    "`backtester log` has the ids by which a sweep's trials and signals are rerun."
                )
            with locked(folder):
                result = cls._read(folder)
            if files := disagreement(result):
                raise ValueError(f"{files} disagree")
        except InputError:
            raise
        except _DAMAGE as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{folder} is not the whole output of `backtester run`: {cause}. Run it again.") from None
        return result

    @classmethod
    def _read(cls, folder: Path) -> "Result":
        needed = ["metrics.json", "details.json", "config.toml", *(f"{name}.csv" for name in TABLES)]
        paths = whole_files(folder, "Run it again.", needed)

        def parsed(name: str, parse: Callable[[Path], T]) -> T:
            if name not in paths:
                raise ValueError(f"{name} is missing")
            try:
                return parse(paths[name])
            except InputError:
                raise
            except _DAMAGE as error:
                raise ValueError(f"{name} is cut or damaged") from error

        figures = parsed("metrics.json", _read_metrics)
        name, details = parsed("details.json", _read_details)
        saved = [table for table in TABLES if table != "contributions" or figures.profit]
        tables = dict.fromkeys(TABLES) | {table: parsed(f"{table}.csv", _read_table) for table in saved}
        source = {}
        if saved_hash := figures.provenance.source_hash:
            source = read_tree(paths["source"], SUFFIXES) if "source" in paths else {}
            if hash_of(source) != saved_hash:
                raise ValueError("source/ is missing or edited")
        return cls(name, parsed("config.toml", _whole_lines), figures, details=details, source=source, **tables)

    def to_vectorbt(self, data: Data = None) -> Any:
        """The strategy's orders as a `vectorbt.Portfolio`, with the run's year of trading days.

        A loaded result reads its dataset again; pass `data` if that has moved or was never a folder.
        """
        request = Request.of(tomllib.loads(self.config), data or self.dataset, None, {})
        config: Config = request.config()
        dataset = sealed(request.dataset or read_dataset(config), config.holdout)
        if not dataset.holds(self.figures.provenance.data_hash):
            raise InputError(
                f"The data in {config.data} have changed since this run. Run it again, or pass the old data."
            )
        return replay(self.trades, account_of(config.portfolio, Timeline(dataset, config)), self.equity["date"].iloc[0])


def _read_metrics(path: Path) -> RunMetrics:
    metrics = json.loads(path.read_bytes())
    if (found := metrics["provenance"]["format"]) > FORMAT:
        raise InputError(f"{path.parent} is in result format {found}; this version reads {FORMAT}. Upgrade backtester.")
    return RunMetrics(**metrics)


def _read_details(path: Path) -> tuple[str, RunDetails]:
    details = json.loads(path.read_bytes())
    return details.pop("name"), RunDetails(**details)


def _whole_lines(path: Path) -> str:
    if not (text := path.read_text(encoding="utf-8")).endswith("\n"):
        raise ValueError("it ends within a line")
    return text


def _read_table(path: Path) -> pd.DataFrame:
    kinds = _KINDS | (_CONTRIBUTION_KINDS if path.stem == "contributions" else {})
    table = pd.read_csv(io.StringIO(_whole_lines(path)), dtype=kinds, keep_default_na=False, na_values=[""])
    for name in table.select_dtypes("str").columns.drop("date", errors="ignore"):
        table[name] = without_guards(table[name])
    if GROUP in table.select_dtypes("number"):  # whole numbers, even where some are missing
        table[GROUP] = table[GROUP].convert_dtypes()
    return table.assign(date=pd.to_datetime(table["date"], format="%Y-%m-%d").astype("datetime64[ns]"))
