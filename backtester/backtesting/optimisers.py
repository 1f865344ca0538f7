"""Finding a portfolio optimiser by its dotted path."""

import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from backtester.errors import InputError
from backtester.runtime.blame import blamed_on


def load_optimiser(path: str) -> Callable[[pd.DataFrame], np.ndarray]:
    """A function from returns to weights, in the order of their columns. Each call fits a new object.

    `path` names a class, or a function without arguments, in an installed module or in one in the current folder.
    """
    sys.path.append(str(Path.cwd()))
    try:
        make = pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"portfolio.weights: cannot load '{path}' ({error}). Install its package, or put its module in this folder."
        ) from None
    finally:
        sys.path.remove(str(Path.cwd()))

    def fit(returns: pd.DataFrame) -> np.ndarray:
        with blamed_on(f"The optimiser {path} failed on {returns.index[-1]:%Y-%m-%d}", Path(__file__)):
            optimiser = make()
            optimiser.fit(returns)
            weights = optimiser.weights_
            if isinstance(weights, pd.Series | dict) and set(dict(weights)) <= set(returns):
                weights = pd.Series(weights).reindex(returns.columns, fill_value=0)
            return np.asarray(weights, dtype=float)

    return fit
