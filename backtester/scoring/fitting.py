"""Fit on the labelled past, predict the days that follow: the costly step, and the key that it is cached under."""

import io
import pickle
import sys
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from backtester.runtime.cache import content_key
from backtester.runtime.context import Context
from backtester.runtime.user_code import is_installed
from backtester.scoring.loaded import LoadedStrategy


@dataclass(frozen=True)
class Examples:
    """One decision's model inputs, and the labels of those rows that have one."""

    date: pd.Timestamp
    columns: list[str]
    values: np.ndarray
    labelled: np.ndarray  # row numbers
    labels: np.ndarray

    @cached_property
    def digest(self) -> str:
        return content_key(fit_and_predict, self.columns, self.values, self.labelled, self.labels)


class FitInputs(NamedTuple):
    training: list[Examples]
    days: list[Examples]  # to score, all with the same columns; their labels lie in the future, and are left out


class Prediction(NamedTuple):
    columns: list[Any]  # the classes, or one name
    values: np.ndarray
    importance: dict[str, float]
    coefficients: dict[str, float]


def fit_and_predict(strategy: LoadedStrategy, _: None, inputs: FitInputs) -> list[Prediction]:
    """One fit, and a prediction for each day. They are made apart, so that no day's rows can sway another's."""
    training = pd.concat(
        [pd.DataFrame(past.values[past.labelled], columns=past.columns) for past in inputs.training],
        ignore_index=True,
    )
    columns = pd.Index(inputs.days[0].columns).intersection(training.columns, sort=False)
    # A feature that an earlier date lacked altogether is given its typical value there.
    lacking = [name for name in columns if any(name not in past.columns for past in inputs.training)]
    training = training[columns].fillna(training[lacking].median())
    labels = np.concatenate([past.labels for past in inputs.training])

    with strategy.fresh(inputs.days[0].date) as user:
        model = strategy.context.fit(user.estimator(), training, labels)
        weights = _weights(model, list(columns))
    predictions = []
    for day in inputs.days:
        with strategy.fresh(day.date):
            features = pd.DataFrame(day.values, columns=day.columns)[columns]
            predictions.append(Prediction(*_predict(model, features), *weights))
    return predictions


def _predict(model: Any, features: pd.DataFrame) -> tuple[list[Any], np.ndarray]:
    from sklearn.base import is_classifier

    if hasattr(model, "predict_proba"):
        return model.classes_.tolist(), model.predict_proba(features)
    if is_classifier(model) and hasattr(model, "decision_function"):
        margins = model.decision_function(features)
        return model.classes_.tolist(), np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
    return ["prediction"], np.reshape(model.predict(features), (-1, 1))


def _weights(model: Any, names: list[str]) -> tuple[dict[str, float], dict[str, float]]:
    """A fitted model's importances, or else its coefficients: a classifier's are those of its highest label."""
    last, names = _last_step(model, names)

    def named(weights: Any) -> dict[str, float]:
        return dict(zip(names, map(float, weights), strict=True)) if len(weights) == len(names) else {}

    if importance := named(getattr(last, "feature_importances_", ())):
        return importance, {}
    # Among three labels or more, a support vector classifier has a row for each pair, and none for a label.
    if hasattr(last, "decision_function_shape") and len(last.classes_) > 2:
        return {}, {}
    return {}, named(np.atleast_2d(getattr(last, "coef_", ()))[-1])


def _last_step(model: Any, names: list[str]) -> tuple[Any, list[str]]:
    """The model within any pipelines and searches, and its inputs' names: none, if a step does not give them."""
    if hasattr(model, "best_estimator_"):
        return _last_step(model.best_estimator_, names)
    if not hasattr(model, "named_steps"):
        return model, list(getattr(model, "feature_names_in_", names))
    try:
        names = list(model[:-1].get_feature_names_out(names))
    except (AttributeError, TypeError, ValueError):
        names = []
    return _last_step(model[-1], names)


def prediction_key(estimator_key: str, training: list[Examples], day: Examples) -> str:
    return content_key(fit_and_predict, estimator_key, [examples.digest for examples in [*training, day]])


def estimator_key(estimator: Any, context: Context) -> str | None:
    """None if the estimator holds code that is not installed: an edit to it could not be seen in a hash."""
    inspector = _CodeInspector(io.BytesIO())
    try:
        inspector.dump(estimator)
    except (pickle.PicklingError, TypeError, AttributeError):
        return None
    return content_key(Context, estimator, sorted(inspector.versions), context.seed, context.fast)


class _CodeInspector(pickle.Pickler):
    """Walks an object, noting the library behind each class and function, and stops at any other code."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.versions: set[str] = set()

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, type | FunctionType):
            name = item.__module__.partition(".")[0]
            library = sys.modules.get(name)
            if name not in sys.stdlib_module_names:
                if not (is_installed(getattr(library, "__file__", None) or "") and hasattr(library, "__version__")):
                    raise pickle.PicklingError(name)
                self.versions.add(f"{name} {vars(library).get('__version__')}")
        return NotImplemented
