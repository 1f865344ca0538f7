"""How a run fits any scikit-learn estimator: seeded, on one thread, and cached or accelerated on request."""

import functools
from dataclasses import dataclass, field
from typing import Any

from backtester.runtime.cache import Cache


@dataclass(frozen=True)
class Context:
    seed: int = 0
    fast: bool = False  # use scikit-learn-intelex, whose random draws differ
    cache: Cache = field(default=Cache(enabled=False))

    def fit(self, estimator: Any, *data: Any) -> Any:
        """Fit a copy of `estimator`. One thread keeps sums in one order; the dates run in parallel."""
        from sklearn import clone

        model = clone(estimator)
        for name, value in model.get_params().items():
            if name.endswith("random_state") and value is None:
                model.set_params(**{name: self.seed})
            elif name.endswith("n_jobs") and value is not None:
                model.set_params(**{name: 1})
        if self.fast:
            model = _accelerated(model)
        with _thread_pools().limit(limits=1):
            model.fit(*data)
        return model


def _accelerated(model: Any) -> Any:
    from sklearn.cluster import KMeans
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
    from sklearnex import cluster, ensemble

    twins = {
        KMeans: cluster.KMeans,
        RandomForestClassifier: ensemble.RandomForestClassifier,
        RandomForestRegressor: ensemble.RandomForestRegressor,
    }
    if twin := twins.get(type(model)):
        return twin(**model.get_params() | {"n_jobs": 1})
    return model


@functools.cache
def _thread_pools() -> Any:
    """Finding the pools takes longer than a small fit, so it is done once."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
