"""From what a user typed to a config: a file, a built-in's name, a mapping, a strategy or scores, plus changes."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from backtester.changes import merged
from backtester.config import Config
from backtester.data.dataset import Dataset
from backtester.data.scores import is_score_table
from backtester.defaults import DEMO
from backtester.errors import InputError, suggestion
from backtester.scoring.built_in import built_in_folder, library_names
from backtester.scoring.strategy import BaseStrategy

Source: TypeAlias = str | Path | Mapping[str, Any] | BaseStrategy | type[BaseStrategy] | pd.DataFrame | pd.Series
Data = str | Path | Dataset | None

LARGEST_COUNT = 2**64
LIBRARY_DATA = "data/sp500"  # as in the built-in configs


@dataclass(frozen=True)
class Request:
    name: str
    settings: dict[str, Any]
    dataset: Dataset | None  # if given as an object

    @classmethod
    def of(
        cls, source: Source, data: Data, settings: Mapping[str, Any] | None, changes: Mapping[str, Any]
    ) -> "Request":
        if is_score_table(source):
            name = Path(source).name.partition(".")[0] if isinstance(source, str | Path) else "scores"
            values = {"strategy": {"use": source}}
        elif isinstance(source, str | Path):
            name, values = _read(str(source))
        elif isinstance(source, Mapping):
            name, values = "backtest", merged({}, source)
        else:
            name, values = getattr(source, "__name__", type(source).__name__), {"strategy": {"use": source}}
        changed = merged(merged(values, settings or {}), changes)
        data = changed.get("data") if data is None else data
        if values.get("data") == DEMO and str(data) != DEMO and "demo" not in merged(changes, settings or {}):
            changed.pop("demo", None)  # it described the data that have been replaced
        if isinstance(data, Dataset):
            return cls(name, changed | {"data": f"{data.name} (a Dataset)" if data.name == DEMO else data.name}, data)
        return cls(name, changed | ({"data": str(data)} if isinstance(data, str | Path) else {}), None)

    def config(self, changes: Mapping[str, Any] | None = None) -> Config:
        config = Config.checked(merged(self.settings, changes or {}))
        _refuse_absurd(config.strategy, "strategy")
        if self.dataset is None and config.data != DEMO:
            return config.model_copy(update={"data": str(Path(config.data).expanduser().resolve())})
        return config


def _refuse_absurd(value: object, key: str) -> None:
    """One limit for the whole numbers that have none of their own, such as those of a user's strategy."""
    if isinstance(value, Mapping):
        for name, item in value.items():
            _refuse_absurd(item, f"{key}.{name}")
    elif isinstance(value, list | tuple):
        for item in value:
            _refuse_absurd(item, key)
    elif isinstance(value, int) and abs(value) > LARGEST_COUNT:
        raise InputError(f"{key} is too large: a whole number can be at most {LARGEST_COUNT:.1e} in size.")


def _read(source: str) -> tuple[str, dict[str, Any]]:
    path = Path(source).expanduser()
    if path.suffix == ".py" or ".py:" in source:
        return re.sub(r"\.py(?=:|$)", "", path.name), {"strategy": {"use": source}}
    built_in = {config.stem: config for config in built_in_folder().glob("*.toml")}
    if source in built_in:
        return source, tomllib.loads(built_in[source].read_text(encoding="utf-8"))
    if not path.is_file():
        if source in library_names():
            return source, {"data": LIBRARY_DATA, "strategy": {"use": source}}
        if (saved := path / "config.toml").is_file():
            raise InputError(
                f"{source} is a folder, not a config. For its settings, give {saved}: that takes the strategy's "
                "code as it is today."
            )
        if source and path.is_dir():
            raise InputError(f"{source} is a folder, not a config. Name a config file; a dataset goes after --data.")
        choices = {*built_in, *library_names(), *(str(config) for config in path.parent.glob("*.toml"))}
        raise InputError(f"'{source}' is neither a config file nor a built-in config. {suggestion(source, choices)}")
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Put text in quotes, and Windows paths in single ones."
        ) from None

    if isinstance(data := values.get("data"), str) and data != DEMO:
        values["data"] = str(path.resolve().parent / Path(data).expanduser())
    strategy = values.get("strategy")
    if isinstance(strategy, dict) and (".py" in str(strategy.get("use")) or is_score_table(strategy.get("use"))):
        strategy["use"] = str(path.resolve().parent / Path(strategy["use"]).expanduser())
    return path.stem, values
