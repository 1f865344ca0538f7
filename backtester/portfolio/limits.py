"""Limits on weights, which are portfolios x companies. What they take away stays cash."""

import numpy as np


def capped(weights: np.ndarray, cap: float) -> np.ndarray:
    """No weight above `cap`. What one gives up goes to the others in proportion, until they reach it too."""
    while (weights > cap).any():
        excess = (weights - cap).clip(0).sum(axis=1, keepdims=True)
        free = weights * (weights < cap)
        room = free.sum(axis=1, keepdims=True)
        weights = np.minimum(weights, cap) + free * (excess / np.where(room > 0, room, 1))
    return weights


def funded(weights: np.ndarray) -> np.ndarray:
    """With the long side cut back to the account plus the short sales, where too few of those could be placed."""
    excess = weights.sum(axis=1, keepdims=True) - 1
    if (excess <= 1e-12).all():
        return weights
    long = weights.clip(0)
    return weights - long * (excess.clip(0) / long.sum(axis=1, keepdims=True).clip(1))
