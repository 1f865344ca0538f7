"""Weights from an outside optimiser, such as skfolio's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from backtester.data.cross_section import CrossSection
from backtester.errors import InputError
from backtester.portfolio.selection import Choice
from backtester.portfolio.weighting import Equal, Weighting

SOLVER_NOISE = 1e-6


@dataclass(frozen=True)
class Optimised(Weighting):
    """`fit` is given the chosen companies' daily returns over the past year, and answers with a weight for each."""

    fit: Callable[[pd.DataFrame], np.ndarray]

    def figures(self, section: CrossSection) -> np.ndarray:
        return np.where(np.isnan(section.volatility), np.nan, 1.0)

    def sizes(self, choice: Choice, ranked: np.ndarray) -> np.ndarray:
        sizes = ranked.astype(float)
        for row, columns, wanted in zip(sizes, choice.columns, ranked, strict=True):
            if wanted.sum() > 1:
                row[wanted] = self._checked(choice.section.daily_returns(columns[wanted]))
        return sizes

    def of_baseline(self) -> Weighting:
        return Equal()

    def of_random_books(self) -> Weighting:
        return Equal()  # a thousand solves at every decision would take hours

    def _checked(self, returns: pd.DataFrame) -> np.ndarray:
        weights = self.fit(returns)
        if not (weights.shape == returns.shape[1:] and weights.min() > -SOLVER_NOISE and abs(weights.sum() - 1) < 1e-3):
            raise InputError(
                f"portfolio.weights: on {returns.index[-1]:%Y-%m-%d} the optimiser should give {returns.shape[1]} "
                f"weights, none negative, that sum to 1; got {np.array2string(weights, precision=3, threshold=12)}. "
                "portfolio.long sets the size of the book."
            )
        return np.where(weights > SOLVER_NOISE, weights, 0)
