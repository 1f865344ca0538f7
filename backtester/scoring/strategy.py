"""The strategy contract: a strategy is handed the past, and answers with a score for each company."""

import inspect
import typing
from typing import Annotated, Any, ClassVar, Literal, dataclass_transform

import pandas as pd
from pydantic import Field, create_model

from backtester.data.snapshot import Snapshot
from backtester.diagnostics import Diagnostic, Diagnostics, Exhibit
from backtester.errors import InputError
from backtester.runtime.context import Context
from backtester.section import Section

Horizon = Literal["quarter", "month"]


@dataclass_transform(kw_only_default=True)
class BaseStrategy:
    """What rules and models share. Annotated class attributes are settings.

    Every decision gets a fresh copy of the strategy, so nothing carries over between dates:
    look back with `past.earlier(n)`.
    """

    context = Context()  # the run's seed and cache; the engine sets it
    _diagnostics = Diagnostics()

    def __init__(self, **settings: Any) -> None:
        vars(self).update(check_settings(type(self), settings))

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in settings_of(self).items())
        return f"{type(self).__name__}({settings})"

    @property
    def history_days(self) -> int:
        """Trading days of prices needed before the first decision."""
        return 0

    def report_diagnostics(self, **values: Diagnostic) -> None:
        """Show what lay behind this decision's scores.

        A number becomes a column of `decisions.csv` and a chart. A Series by ticker becomes a column of `scores.csv`
        and `picks.csv`; one named `group` also gives the rank IC within groups, and their stability.
        """
        vars(self)["_diagnostics"] = self._diagnostics | Diagnostics.of(values)  # it may be a frozen dataclass

    def report_peers(self, peers: Exhibit) -> None:
        """Show what `find_peers` found."""
        self.report_diagnostics(peers=peers)


class Strategy(BaseStrategy):
    """A rule. Subclass it and write `score`."""

    def score(self, past: Snapshot) -> pd.Series:
        """A number for each ticker; higher is better. Leave a ticker out, or give it NaN, to skip it."""
        raise NotImplementedError(f"{type(self).__name__} needs a method score(self, past).")


class Scores(BaseStrategy):
    """The settings of a table of scores."""

    max_age_days: Annotated[int, Field(ge=0, le=3660)] = 100


class LearningStrategy(BaseStrategy):
    """A model. Subclass it and write `features`; `labels` and `estimator` have defaults.

    Once a quarter the engine fits the estimator on the last `train_quarters` quarters of examples whose returns
    are complete. That fit scores the features of each decision until the next. Examples are a `horizon` apart.
    """

    train_quarters: Annotated[int, Field(ge=1)] | Literal["all"] = 12
    horizon: Horizon = "quarter"

    def features(self, past: Snapshot) -> pd.DataFrame:
        """Tickers x numbers. A column named `group` reaches `labels` but not the estimator."""
        raise NotImplementedError(f"{type(self).__name__} needs a method features(self, past).")

    def labels(self, features: pd.DataFrame, returns: pd.Series) -> pd.Series:
        """What to learn, from one day's features and the returns over the `horizon` from its close."""
        return (returns > returns.median()).astype(int)

    def estimator(self) -> Any:
        """Any unfitted scikit-learn classifier or regressor. The engine seeds it."""
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier()

    def score_predictions(self, predictions: pd.DataFrame) -> pd.Series:
        """Scores from a column of probabilities for each class, in rising order, or a regressor's one."""
        return predictions.iloc[:, -1]


def check_methods(kind: type[BaseStrategy]) -> None:
    """Refuse a class whose methods would never be called."""
    name, score = kind.__name__, getattr(kind, "score", Strategy.score)
    scores = callable(score) and score is not Strategy.score
    if issubclass(kind, LearningStrategy):
        if scores:
            raise InputError(
                f"{name} is a LearningStrategy, whose score method is never called. Write "
                "score_predictions(self, predictions) to adjust the model's scores, or subclass Strategy for a rule."
            )
    elif not scores:
        parts = [part for part in ("features", "labels", "estimator", "score_predictions") if hasattr(kind, part)]
        remedy = f" To have {', '.join(parts)} called, write class {name}(LearningStrategy)." if parts else ""
        raise InputError(f"{name} needs a method score(self, past).{remedy}")


def check_settings(kind: type[BaseStrategy], settings: dict[str, Any]) -> dict[str, Any]:
    """All of a strategy's settings, validated, with defaults for those not given."""
    hints = typing.get_type_hints(kind, include_extras=True)
    fields: dict[str, Any] = {name: (hints[name], getattr(kind, name, ...)) for name in _setting_names(kind)}
    return dict(create_model(kind.__name__, __base__=Section, **fields).checked(settings, prefix="strategy."))


def settings_of(strategy: BaseStrategy) -> dict[str, Any]:
    return {name: getattr(strategy, name) for name in _setting_names(strategy) if hasattr(strategy, name)}


def horizon_of(strategy: LearningStrategy) -> Horizon:
    """A subclass may use the name for something of its own, such as a number of days. It learns by the quarter."""
    hint = typing.get_type_hints(type(strategy))["horizon"]
    other_choices = typing.get_origin(hint) is Literal and not all(map(_is_horizon, typing.get_args(hint)))
    return strategy.horizon if _is_horizon(strategy.horizon) and not other_choices else "quarter"


def _is_horizon(value: Any) -> bool:
    return isinstance(value, str) and value in typing.get_args(Horizon)


def _setting_names(owner: BaseStrategy | type[BaseStrategy]) -> list[str]:
    kind = owner if isinstance(owner, type) else type(owner)
    hints = typing.get_type_hints(kind)
    if issubclass(kind, LearningStrategy) and hints["horizon"] == Horizon:
        # A subclass's own constant, method or argument of that name is not ours to validate.
        is_argument = "horizon" in inspect.signature(kind).parameters
        if is_argument or not _is_horizon(inspect.getattr_static(owner, "horizon")):
            del hints["horizon"]
    return [
        name
        for name, hint in hints.items()
        if not name.startswith("_") and ClassVar not in (hint, typing.get_origin(hint))
    ]
