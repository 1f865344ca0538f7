"""What it takes to make a run again: its whole config, and what it ran on."""

import platform
from importlib.metadata import version
from typing import Any

from backtester.config import Config
from backtester.data.dataset import Dataset
from backtester.defaults import DEMO
from backtester.output import plain
from backtester.record import Record
from backtester.scoring.loading import LoadedStrategy

FORMAT = 1  # of saved results


class Provenance(Record):
    format: int
    versions: dict[str, str]
    data: str
    data_hash: str
    simulated: bool
    seed: int
    fast: bool

    @classmethod
    def of(cls, config: Config, dataset: Dataset) -> "Provenance":
        packages = ["backtester", "numpy", "pandas", "scikit-learn", *["scikit-learn-intelex"] * config.fast]
        return cls(
            format=FORMAT,
            versions={"python": platform.python_version(), **{name: version(name) for name in packages}},
            data=dataset.name,
            data_hash=dataset.fingerprint,
            simulated=dataset.simulated,
            seed=config.seed,
            fast=config.fast,
        )


def resolved_config(config: Config, strategy: LoadedStrategy) -> str:
    """TOML with every setting spelt out, which runs the same from any folder."""
    import tomli_w

    def without_nulls(table: dict[str, Any]) -> dict[str, Any]:
        return {
            key: without_nulls(value) if isinstance(value, dict) else value
            for key, value in table.items()
            if value is not None
        }

    values = config.model_dump(exclude={"strategy"} if config.data == DEMO else {"strategy", "demo"})
    values["strategy"] = {"use": strategy.use, **plain(strategy.settings)}
    return tomli_w.dumps(without_nulls(values))
