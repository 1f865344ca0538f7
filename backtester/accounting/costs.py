"""What trading costs."""

from dataclasses import dataclass

import numpy as np

BASIS_POINTS = 10_000


@dataclass(frozen=True)
class CostModel:
    bps: float = 0.0  # on every amount bought or sold

    def rates(self, orders: np.ndarray) -> np.ndarray:
        """Each order's cost, as a fraction of its size. Orders are in money, and negative for a sale."""
        return np.full(len(orders), self.bps / BASIS_POINTS)
