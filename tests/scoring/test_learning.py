import numpy as np
import pandas as pd
import pytest
from kit import closes, quick, small_market
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import backtester
from backtester import Dataset, InputError, LearningStrategy
from backtester.runtime.context import Context
from backtester.scoring.fitting import estimator_key

SEEN = []


class Spy(RegressorMixin, BaseEstimator):
    def fit(self, features, labels):
        SEEN.append((features, labels))
        return self

    def predict(self, features):
        return features["day"].to_numpy()


class Dated(LearningStrategy):
    def features(self, past):
        return pd.DataFrame({"day": past.date.toordinal(), "group": "all"}, past.universe)

    def labels(self, features, returns):
        return returns

    def estimator(self):
        return Spy()


@pytest.fixture
def rising():
    SEEN.clear()
    return Dataset.from_frames(closes(A=list(range(100, 700))))


@pytest.mark.parametrize(("quarters", "sizes"), [(2, [2] * 8), (5, [4, 5, 5, 5, 5, 5]), ("all", [4, 5, 6, 7, 8, 9])])
def test_the_training_window(rising, quarters, sizes):
    backtest = backtester.backtest(Dated(train_quarters=quarters), rising, jobs=1)
    assert [len(labels) for _, labels in SEEN] == sizes
    assert backtest.walk.dates[0] == backtest.timeline.decisions[sizes[0]]


def test_the_last_label_ends_at_today_s_close(rising):
    backtest = backtester.backtest(Dated(), rising, jobs=1)
    before, today = backtest.timeline.decisions[3:5]
    features, labels = SEEN[0]
    assert list(features) == ["day"]
    assert features["day"].iloc[-1] == before.toordinal()
    assert labels[-1] == pytest.approx(rising.adj_close["A"][today] / rising.adj_close["A"][before] - 1)


def test_a_start_before_enough_labels_is_refused(rising):
    with pytest.raises(InputError, match="Set start = 2021-03-03"):
        backtester.backtest(Dated(), rising, start="2020-06-01")


@pytest.mark.parametrize("model", [Ridge(), RidgeClassifier()])
def test_regressors_and_classifiers_without_probabilities_score_the_right_way_up(model):
    class Steady(LearningStrategy):
        def features(self, past):
            table = past.prices.pct_change().tail(1).T.set_axis(["drift"], axis=1).fillna(0) * 1000
            return table.assign(late=1.0) if past.date.year > 2020 else table

        def estimator(self):
            return model

    prices = closes(**{f"T{n}": list(np.exp(n * 1e-4 * np.arange(500))) for n in range(8)})
    scores = backtester.backtest(Steady(), Dataset.from_frames(prices)).walk.decisions[-1].scores
    assert list(scores.index) == [f"T{n}" for n in range(7, -1, -1)]


def test_named_classes_keep_their_order_or_are_refused():
    class Named(LearningStrategy):
        kind: str = "numbers"

        def features(self, past):
            return past.ratios[["net_margin"]].fillna(0)

        def labels(self, features, returns):
            halves = pd.qcut(returns, 2, labels=["low", "high"])
            return {"numbers": halves.cat.codes, "ordered": halves, "text": halves.astype(str)}[self.kind]

        def estimator(self):
            return RidgeClassifier()

    numbers, ordered = (backtester.backtest(Named(kind=kind), small_market()).scores for kind in ("numbers", "ordered"))
    assert numbers.equals(ordered)
    with pytest.raises(InputError, match="which class is best"):
        backtester.backtest(Named(kind="text"), small_market())


def test_an_estimator_with_editable_code_is_never_cached():
    assert estimator_key(Spy(), Context()) is None
    assert estimator_key(make_pipeline(FunctionTransformer(lambda x: x), Ridge()), Context()) is None
    keys = [estimator_key(Ridge(alpha), Context(seed)) for alpha, seed in [(1, 0), (1, 0), (2, 0), (1, 1)]]
    assert keys[0] == keys[1] and len(set(keys)) == 3


def test_one_more_quarter_costs_one_more_fit(fits):
    market = small_market(seed=77)
    quick(market, end="2024-10-01")
    fits.clear()
    quick(market)
    assert fits == {"RandomForestClassifier": 1, "KMeans": 2}
    fits.clear()
    quick(market, portfolio={"top": 3}, strategy={"score": "spread"})
    assert not fits
