import numpy as np
import pandas as pd
import pytest
from backtester.strategies.low_volatility import LowVolatility
from backtester.strategies.momentum import Momentum
from backtester.strategies.quality import DIRECTION, Quality
from backtester.strategies.value import YIELDS, Value
from kit import closes, snapshot

from backtester import Dataset


@pytest.mark.parametrize(("strategy", "signs"), [(Value(), pd.Series(1, YIELDS)), (Quality(), DIRECTION)])
def test_a_missing_part_is_neutral(strategy, signs):
    """A is best on the one part that it has, B is next on that and best on the rest, and E has nothing."""
    parts = [[4, None, None, None], [3, 3, 3, 3], [2, 2, 2, 2], [1, 1, 1, 1]]
    measures = pd.DataFrame(parts, columns=signs.index, dtype=float) * signs
    reports = measures.assign(ticker=list("ABCD"), period_end="2019-12-31", filed="2020-02-01")
    dataset = Dataset.from_frames(closes(days=5, **{name: [1] for name in "ABCDE"}), fundamentals=reports)
    scores = strategy.score(snapshot(dataset, "2020-03-02"))
    assert scores.tolist() == pytest.approx([2.5 / 4, 3.75 / 4, 2.5 / 4, 1.25 / 4, np.nan], nan_ok=True)


def test_momentum_skips_the_last_month_and_low_volatility_likes_calm():
    prices = closes(EARLY=[1] * 20 + [2], LATE=[1] * 55 + [1.1], days=66)
    past = snapshot(Dataset.from_frames(prices), "2020-06-01")
    assert Momentum(months=3).score(past).to_dict() == {"EARLY": 1, "LATE": 0}
    assert LowVolatility(days=60).score(past).idxmax() == "LATE"


def test_a_company_with_gaps_is_scored_on_its_last_price_within_five_days():
    prices = closes(FULL=range(1, 67), GAPS=range(1, 67), HALTED=range(1, 67))
    prices.iloc[1:-1:2, 1] = prices.iloc[30:50, 2] = None
    past = snapshot(Dataset.from_frames(prices), "2020-06-01")
    assert Momentum(months=3).score(past).dropna().to_dict() == pytest.approx({"FULL": 46 / 4 - 1, "GAPS": 45 / 3 - 1})
    assert list(LowVolatility(days=60).score(past).index) == ["FULL", "GAPS"]
