"""Walk-forward stock-picking backtests on point-in-time data.

Names are imported when first used, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from backtester.api.audit import Audit, audit
    from backtester.api.comovement import Comovement, comovement
    from backtester.api.compare import Comparison, compare
    from backtester.api.picks import Picks, picks
    from backtester.api.regimes import Regimes, regimes
    from backtester.api.result import Result
    from backtester.api.run import backtest, run
    from backtester.api.sweep import Sweep, sweep
    from backtester.clustering.peers import PeerGroups, PeerMethod, find_peers
    from backtester.clustering.relative import peer_features, peer_labels
    from backtester.clustering.scaling import deciles, scale
    from backtester.data.dataset import Dataset
    from backtester.data.quality import check
    from backtester.data.simulated import simulate_market
    from backtester.data.snapshot import Snapshot
    from backtester.engine.models import classifier
    from backtester.engine.strategy import LearningStrategy, Strategy
    from backtester.errors import InputError, StrategyError

_EXPORTS = {
    "api.audit": "Audit audit",
    "api.comovement": "Comovement comovement",
    "api.compare": "Comparison compare",
    "api.picks": "Picks picks",
    "api.regimes": "Regimes regimes",
    "api.result": "Result",
    "api.run": "backtest run",
    "api.sweep": "Sweep sweep",
    "clustering.peers": "PeerGroups PeerMethod find_peers",
    "clustering.relative": "peer_features peer_labels",
    "clustering.scaling": "deciles scale",
    "data.dataset": "Dataset",
    "data.quality": "check",
    "data.simulated": "simulate_market",
    "data.snapshot": "Snapshot",
    "engine.models": "classifier",
    "engine.strategy": "LearningStrategy Strategy",
    "errors": "InputError StrategyError",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return sorted(_HOMES)
    if name == "sources":
        return import_module(f"{__name__}.sources")
    if name not in _HOMES:
        raise AttributeError(f"module 'backtester' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
