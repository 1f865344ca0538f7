"""What each position is to be worth after a fill, when costs shrink the account and some orders find no price."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

_MAX_STEPS = 100
_PRECISION = 1e-14


@dataclass(frozen=True)
class Fill:
    """Flat arrays with an entry for each company that a portfolio holds or wants."""

    portfolios: int
    portfolio: np.ndarray  # the number of each entry's
    held: np.ndarray  # in money
    weight: np.ndarray
    tradable: np.ndarray
    max_weight: float

    def total(self, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(self.portfolio, amounts, minlength=self.portfolios)

    def settle(
        self, value: np.ndarray, rates: Callable[[np.ndarray], np.ndarray | float]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each entry's target and the cost of reaching it, for accounts worth `value` before costs.

        Targets are shares of what is left after costs, which depend on the targets. Newton's method solves both:
        at a flat rate, exactly, once it knows which orders buy.
        """
        left = value
        for _ in range(_MAX_STEPS):
            target = self._targets(left)
            change = target - self.held
            charge = rates(change) * np.sign(change)
            costs = charge * change
            error = np.maximum(value - self.total(costs), 0) - left
            if (np.abs(error) <= _PRECISION * value).all():
                break
            left = np.maximum(left + error / np.maximum(1 + self.total(charge * self.weight), 0.5), 0)
        return target, costs

    def _targets(self, value: np.ndarray) -> np.ndarray:
        """A holding without a price stays as it is, and the rest of its side makes up the difference.

        A new position without a price leaves its share in cash.
        """
        if self._all_trade:
            return self.weight * value[self.portfolio]
        (long, stuck_long), (short, stuck_short) = (self._side(sign, value) for sign in (1, -1))
        funds, wanted = np.maximum(value + self.total(short) + stuck_short - stuck_long, 0), self.total(long)
        long *= np.divide(funds, wanted, out=np.ones(self.portfolios), where=wanted > funds)[self.portfolio]
        return np.where(self.tradable, long - short, self.held)

    @cached_property
    def _all_trade(self) -> bool:
        return bool(self.tradable.all())

    def _side(self, sign: int, value: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sizes of one side's tradable positions, and the money that is stuck on it."""
        weight, stuck = np.maximum(sign * self.weight, 0), ~self.tradable & (sign * self.held > 0)
        size = np.maximum(self.total(weight), sign)  # a long side under 1 shares the difference with cash
        stuck_money, room = self.total(np.abs(self.held) * stuck), size - self.total(weight * stuck)
        scale = np.maximum(size * value - stuck_money, 0) / np.where(room > 1e-12, room, np.inf)
        sizes = weight * self.tradable * scale[self.portfolio]
        if self.max_weight < np.inf:
            sizes = np.minimum(sizes, self.max_weight * value[self.portfolio])
        return sizes, stuck_money
