"""Models by name, so that a config can choose one."""

import pkgutil
from typing import Any

from backtester.errors import InputError, suggestion


def classifier(model: Any, settings: dict[str, Any] | None = None, *, or_regressor: bool = False) -> Any:
    """`model` is a scikit-learn classifier's name, any classifier's dotted path, or an unfitted one.

    With `or_regressor`, it may as well be a regressor.
    """
    from sklearn import base, ensemble, utils

    kinds = ["classifier", "regressor"] if or_regressor else ["classifier"]
    wanted = " or ".join(kinds)
    if isinstance(model, str):
        if "." in model:
            model = pkgutil.resolve_name(model)
        elif model in ensemble.__all__:  # listing them all imports the whole library
            model = getattr(ensemble, model)
        else:
            known = dict(utils.all_estimators(kinds))
            if model not in known:
                raise InputError(f"strategy.model: scikit-learn has no {wanted} '{model}'. {suggestion(model, known)}")
            model = known[model]
    estimator = model() if isinstance(model, type) else model
    if not (isinstance(estimator, base.BaseEstimator) and utils.get_tags(estimator).estimator_type in kinds):
        raise InputError(f"strategy.model should be a scikit-learn {wanted}; got {estimator!r}.")
    return base.clone(estimator).set_params(**settings or {})
