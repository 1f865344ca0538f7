from dataclasses import replace

import pandas as pd
import pytest
from backtester.strategies.blend import Blend
from backtester.strategies.learned import Learned
from kit import closes, small_market, snapshot

import backtester
from backtester import Dataset, InputError


def three_companies():
    """A is the smallest and fell most. C has no market cap."""
    prices = closes(A=[1] * 29 + [0.8], B=[1] * 29 + [0.9], C=[1])
    caps = pd.DataFrame({"ticker": ["A", "B"], "period_end": "2019-12-31", "market_cap": [1.0, 2.0]})
    return snapshot(Dataset.from_frames(prices, fundamentals=caps.assign(filed="2020-02-01")), prices.index[-1])


def test_a_missing_part_is_neutral():
    signals, past = ["size", "reversal"], three_companies()
    assert Blend(signals=signals).score(past).tolist() == pytest.approx([1, 7 / 12, 5 / 12])
    features = Learned(signals=signals).features(past)
    assert features.to_dict("list") == {"size": [0.4, -0.4, 0], "reversal": [0.6, 0, -0.6]}


def test_the_default_skips_what_the_data_lack_but_a_named_signal_is_refused():
    data = replace(small_market(), volume=None)
    past = snapshot(data, data.adj_close.index[-1])
    assert {"size", "turnover"} & set(Learned().features(past)) == {"size"}
    with pytest.raises(InputError, match="needs volume"):
        Blend(signals=["size", "turnover"]).score(past)


def test_a_misspelt_signal_or_model_is_refused():
    with pytest.raises(InputError, match="reversal"):
        Blend(signals=["reversl"])
    with pytest.raises(InputError, match="Did you mean 'Ridge'"):
        Learned(model="Rigde").estimator()


@pytest.mark.parametrize("model", ["Ridge", "LogisticRegression"])
def test_a_regressor_or_a_classifier_learns_a_planted_sign(model):
    """Each company grows at its own steady rate, so last month's loser loses again."""
    prices = closes("2018-01-01", **{f"S{n:02}": [(1 + n / 1e4) ** day for day in range(600)] for n in range(22)})
    strategy = {"use": "learned", "signals": ["reversal"], "model": model, "train_quarters": 4}
    scores = backtester.run({"strategy": strategy}, data=Dataset.from_frames(prices), jobs=1).scores
    by_company = scores.groupby("ticker")["score"].mean()
    assert by_company.is_monotonic_increasing and by_company.nunique() > 5
