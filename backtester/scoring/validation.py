"""Checking what a strategy returned, and putting it in one order whatever order it came in."""

from typing import Any

import numpy as np
import pandas as pd

from backtester.diagnostics import GROUP
from backtester.errors import InputError


def clean_scores(scores: Any, universe: pd.Index, known: pd.Index) -> pd.Series:
    """Finite numbers, or True and False, for tickers in the universe. Others cannot be bought, and are skipped."""
    scores = _by_ticker("score", scores, pd.Series, universe, known)
    if pd.api.types.infer_dtype(scores, skipna=True) == "boolean":
        return scores.dropna().astype(bool).rename("score")
    try:
        values = np.asarray(scores if scores.dtype == float else scores.astype(float))
    except (TypeError, ValueError):
        raise InputError(f"score should return numbers; got {scores.dtype} values.") from None
    finite = np.isfinite(values)
    return pd.Series(values[finite], scores.index[finite], name="score", copy=False)


def clean_features(features: Any, universe: pd.Index, known: pd.Index) -> pd.DataFrame:
    features = _by_ticker("features", features, pd.DataFrame, universe, known).rename(columns=str)
    if features.columns.has_duplicates:
        raise InputError(f"features returned two columns named '{features.columns[features.columns.duplicated()][0]}'.")
    for name, kind in features.dtypes.items():
        if name != GROUP and len(features) and not pd.api.types.is_numeric_dtype(kind):
            raise InputError(f"features should return numbers, but column '{name}' holds {kind} values.")
    return features


def clean_labels(labels: Any, rows: pd.Index, must_rise: bool) -> pd.Series:
    """scikit-learn sorts classes by the alphabet, which would put "low" above "high"."""
    labels = _by_ticker("labels", labels, pd.Series, rows, rows).dropna()
    if must_rise and isinstance(labels.dtype, pd.CategoricalDtype) and labels.cat.ordered:
        return labels.cat.codes
    labels = pd.Series(labels.to_numpy(), labels.index).infer_objects()
    if must_rise and len(labels) and not pd.api.types.is_numeric_dtype(labels):
        raise InputError(
            f"labels returned {labels.iloc[0]!r}, and text does not say which class is best. Return numbers or an "
            "ordered category, or choose the class in score_predictions."
        )
    return labels


def _by_ticker(method: str, returned: Any, kind: type, wanted: pd.Index, known: pd.Index) -> Any:
    if not isinstance(returned, kind):
        raise InputError(
            f"{method} should return a pandas {kind.__name__} indexed by ticker; got {type(returned).__name__}."
        )
    table: Any = returned
    if table.index.equals(wanted):
        table = table.copy(deep=False)
        table.index = wanted
        return table
    if table.index.has_duplicates:
        raise InputError(f"{method} returned {table.index[table.index.duplicated()][0]!r} twice.")
    given = table.index.to_flat_index().astype(object)
    rows = given.get_indexer(wanted)
    if len(given) and (rows < 0).all() and not given.isin(known).any():
        raise InputError(f"{method} should be indexed by ticker, but its first label is {given[0]!r}.")
    return table.iloc[rows[rows >= 0]].set_axis(wanted[rows >= 0])
