"""What it takes to make a run again: its whole config, and what it ran on."""

import platform
from importlib.metadata import version

from backtester.config import Config
from backtester.defaults import DEMO
from backtester.record import Record
from backtester.runtime.literals import assignment
from backtester.scoring.loaded import LoadedStrategy
from backtester.scoring.saved_settings import saved_settings
from backtester.scoring.source import hash_of
from backtester.scoring.timeline import Timeline

FORMAT = 2  # of saved results


class Provenance(Record):
    format: int
    versions: dict[str, str]
    data: str
    data_hash: str
    source_hash: str | None = None  # of a run's strategy, from format 2
    simulated: bool
    seed: int
    fast: bool

    @classmethod
    def of(cls, config: Config, timeline: Timeline) -> "Provenance":
        dataset = timeline.dataset
        packages = ["backtester", "numpy", "pandas", "scikit-learn", *["scikit-learn-intelex"] * config.fast]
        return cls(
            format=FORMAT,
            versions={"python": platform.python_version(), **{name: version(name) for name in packages}},
            data=dataset.name,
            data_hash=timeline.data_hash,
            simulated=dataset.simulated,
            seed=config.seed,
            fast=config.fast,
        )

    def with_source(self, source: dict[str, bytes]) -> "Provenance":
        return self.model_copy(update={"source_hash": hash_of(source)})


def resolved_config(config: Config, strategy: LoadedStrategy) -> str:
    """TOML with every setting spelt out, which runs the same from any folder."""
    return resolved_configs([config], strategy)[0]


def resolved_configs(configs: list[Config], strategy: LoadedStrategy) -> list[str]:
    """For configs that share a strategy, whose settings are slow to prove."""
    import tomli_w

    def head(config: Config) -> str:
        unused = {"strategy"} if config.data == DEMO else {"strategy", "demo"}
        return tomli_w.dumps(config.model_dump(exclude=unused, exclude_none=True))

    lines = [assignment(*setting) for setting in {"use": strategy.use, **saved_settings(strategy)}.items()]
    return ["\n".join([head(config), "[strategy]", *lines, ""]) for config in configs]
