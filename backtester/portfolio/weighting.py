"""How much of the account each chosen company gets."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from backtester.portfolio.ranking import Ranking

# From whether each company is chosen to its weight, both portfolios x tickers. A row sums to 1, or is all 0.
Weighting: TypeAlias = Callable[[np.ndarray, Ranking], np.ndarray]


def equal(chosen: np.ndarray, _: Ranking) -> np.ndarray:
    return chosen * (1 / np.maximum(chosen.sum(axis=1, keepdims=True), 1))
