import os
import sys
from dataclasses import replace

import pytest
from kit import QUICK, small_market
from pandas.testing import assert_frame_equal

import backtester
from backtester.runtime import cache
from backtester.runtime.workers import Workers

RULE = """
from backtester import Strategy
from weights import SIGN

class Cheap(Strategy):
    {declaration}

    def score(self, past):
        return SIGN * past.ratios["book_to_price"]
"""


@pytest.fixture
def scored(tmp_path, monkeypatch):
    """Runs a backtest on an empty cache, and returns its scores and whether any was worked out afresh."""
    monkeypatch.setenv("BACKTESTER_CACHE", str(tmp_path / "cache"))
    steps, spread = [], Workers.map
    monkeypatch.setattr(Workers, "map", lambda *arguments: steps.append(arguments[-1]) or spread(*arguments))

    def run(strategy, dataset=None, **changes):
        steps.clear()
        scores = backtester.backtest({"strategy": strategy}, dataset or small_market(), jobs=1, **changes).scores
        return scores, bool({"Scoring", "Features"} & set(steps))

    return run


@pytest.mark.parametrize("strategy", [QUICK, {"use": "value"}, {"use": "blend", "signals": ["book_to_price"]}])
def test_a_built_in_is_scored_once_for_any_portfolio(scored, strategy):
    first, afresh = scored(strategy)
    second, again = scored(strategy, portfolio={"top": 3, "cost_bps": 50})
    assert (afresh, again) == (True, False)
    assert_frame_equal(first, second)


@pytest.mark.parametrize(
    "changes",
    [
        {"seed": 1},
        {"lag_days": 30},
        {"rebalance": "monthly"},
        {"max_age_days": 100},
        {"universe": {"min_price": 20}},
        {"holdout": "2024-01-01"},
        {"start": "2023-01-01"},
        {"settings": {"strategy.months": 6}},
    ],
)
def test_whatever_can_change_a_score_changes_the_key(scored, changes):
    scored({"use": "momentum"})
    assert scored({"use": "momentum"}, **changes)[1]


def test_other_data_under_the_same_name_are_scored_afresh(scored):
    market = small_market()
    scored({"use": "value"})
    assert scored({"use": "value"}, replace(market, fundamentals=market.fundamentals.iloc[1:]))[1]
    assert scored({"use": "value"}, replace(market, split_adjusted=True))[1]


def test_a_built_in_that_a_notebook_patched_is_scored_afresh(scored, monkeypatch):
    scored(QUICK)
    module = sys.modules["backtester.strategies.cluster_forest"]
    monkeypatch.setattr(module, "RATIOS", module.RATIOS[:5])
    assert scored(QUICK)[1]
    monkeypatch.setattr(module.ClusterForest, "score_predictions", lambda self, predictions: predictions[0])
    assert scored(QUICK)[1]


def test_a_model_by_dotted_path_may_be_the_users_own(scored):
    strategy = QUICK | {"model": "sklearn.ensemble.RandomForestClassifier"}
    assert [scored(strategy)[1] for _ in range(2)] == [True, True]


@pytest.mark.parametrize(("declaration", "again"), [("", True), ("cache_scores = True", False)])
def test_a_users_rule_is_cached_on_its_word_and_until_an_edit(scored, tmp_path, declaration, again):
    (tmp_path / "cheap.py").write_text(RULE.format(declaration=declaration))
    (tmp_path / "weights.py").write_text("SIGN = 1")
    strategy = {"use": str(tmp_path / "cheap.py")}
    first, _ = scored(strategy)
    assert scored(strategy)[1] == again
    (tmp_path / "weights.py").write_text("SIGN = -1")
    assert scored(strategy)[0]["score"].max() == -first["score"].min()


def test_walks_cannot_push_out_the_fits(scored, monkeypatch):
    monkeypatch.setenv("BACKTESTER_CACHE_MB", "1")
    keys = ["fit", *(cache.bulky_key(number) for number in range(3))]
    with cache.kept_within_limit():
        for age, key in enumerate(keys):
            cache.Cache().put(key, os.urandom(400_000))
            os.utime(cache.folder() / f"{key}.entry", (age, age))
    assert {path.stem for path, _ in cache.entries()} == {keys[0], keys[-1]}


def test_a_rule_that_imports_from_another_folder_is_never_cached(scored, tmp_path, monkeypatch):
    for name, text in {
        "idea/cheap.py": RULE.format(declaration="cache_scores = True"),
        "lib/weights.py": "SIGN = 1",
    }.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path / "lib")
    assert [scored({"use": str(tmp_path / "idea/cheap.py")})[1] for _ in range(2)] == [True, True]
    del sys.modules["weights"]
