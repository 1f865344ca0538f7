"""A saved config makes the same run, or refuses to run."""

import datetime
import http
import importlib
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from kit import QUICK, small_market
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import backtester
from backtester import InputError
from backtester.api.request import Request
from backtester.backtesting.provenance import resolved_config
from backtester.changes import merged
from backtester.runtime.context import Context
from backtester.scoring.loading import load_strategy

# Its scores change with the least change in a setting's value, type or order.
IDEAS = """
import enum, zlib
from typing import Annotated, Any
import numpy as np, pandas as pd
from pydantic import AfterValidator
from backtester import Strategy

class Side(enum.Enum):
    LONG = "long"
    SHORT = "short"

def spelt(value):
    if isinstance(value, dict):
        return [(spelt(key), spelt(item)) for key, item in value.items()]
    if isinstance(value, list | tuple | set | frozenset):
        return type(value), (list if isinstance(value, list | tuple) else sorted)(str(spelt(item)) for item in value)
    return repr(value)

class Touchy(Strategy):
    anything: Any = 7
    side: Side = Side.LONG
    doubled: Annotated[int, AfterValidator(lambda number: 2 * number)] = 1
    limit: int | None = None

    def score(self, past):
        state = spelt([self.anything, self.side is Side.LONG, self.doubled, self.limit])
        random = np.random.default_rng(zlib.crc32(str(state).encode()))
        return pd.Series(random.random(len(past.universe)), past.universe)

class Own(Touchy):
    def __init__(self, months=1):
        self.anything = 21 * months
"""

WORDS = st.sampled_from(["none", "None", "", "BRK.B", "a b", 'a"\n', "2020-01-01", "$SPX", "日本"])
KEYS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(2**64), 2**64),
    WORDS,
    st.dates(),
    st.sampled_from([Path("a/b"), http.HTTPStatus.OK]),
)
OBJECTS = [
    *(np.float32(0.1), np.float64(0.1), np.int64(3), np.True_, np.arange(4).reshape(2, 2), np.datetime64("2020-01-02")),
    *(pd.Timestamp("2020-01-02 03:04"), datetime.datetime(2020, 1, 2, 3), datetime.timedelta(3), range(3), np.mean),
    make_pipeline(StandardScaler(), LogisticRegression(class_weight={1: 2.0})),
]
VALUES = st.recursive(
    KEYS | st.floats() | st.sampled_from(OBJECTS),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.tuples(inner, inner),
        st.sets(KEYS, max_size=3),
        st.dictionaries(WORDS, inner, max_size=3),
        st.dictionaries(KEYS, inner, max_size=3),
    ),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def ideas(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ideas")
    (folder / "touchy.py").write_text(IDEAS)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module("touchy")
    del sys.modules["touchy"]


def saved(source):
    config = Request.of(source, small_market(), None, {}).config()
    return tomllib.loads(resolved_config(config, load_strategy(config.strategy, Context())))


def equity(source, **options):
    return backtester.backtest(source, small_market(), jobs=1, start="2024-06-01", **options).equity


def assert_reruns(source):
    assert_frame_equal(equity(saved(source)), equity(source), check_exact=True)


@settings(max_examples=60)
@given(VALUES, st.booleans())
def test_a_saved_config_reruns_to_the_same_equity(ideas, value, as_object):
    by_file = {"strategy": {"use": f"{ideas.__file__}:Touchy", "anything": value}}
    assert_reruns(ideas.Touchy(anything=value) if as_object else by_file)


def test_each_kind_of_object_reruns(ideas):
    assert_reruns(ideas.Touchy(anything=[*OBJECTS, ideas.Side.SHORT], side=ideas.Side.SHORT))
    assert not equity(ideas.Touchy(anything=None)).equals(equity(ideas.Touchy(anything="none")))


def test_settings_that_the_class_transforms_are_saved_as_given(ideas):
    assert_reruns({"strategy": {"use": ideas.Touchy, "doubled": 3}})
    assert_reruns({"strategy": {"use": ideas.Own, "months": 3}})


def test_the_flagship_reruns_and_its_config_stays_plain():
    source = {"strategy": QUICK | {"model_settings": {"max_features": None, "n_estimators": 3}}}
    assert_reruns(source)
    assert_reruns({"strategy": QUICK | {"model": LogisticRegression(C=1e-4), "model_settings": None}})
    table = saved(source)["strategy"]
    assert table["k_range"] == [3, 4] and "ratios" not in table


@pytest.mark.parametrize("value", [lambda: 1, pd.Series([1]), {"deep": [StandardScaler().fit([[1], [2]])]}])
def test_what_cannot_be_saved_stops_the_rerun_until_it_is_given_again(ideas, value):
    config = saved(ideas.Touchy(anything=value))
    with pytest.raises(InputError, match=r"cannot repeat its run: strategy\.anything"):
        equity(config)
    assert_frame_equal(equity(config, strategy={"anything": 7}), equity(ideas.Touchy()))


def test_an_object_s_hidden_state_stops_the_rerun(ideas):
    for strategy in (ideas.Own(months=3), ideas.Touchy(doubled=3)):
        with pytest.raises(InputError, match="cannot repeat its run"):
            equity(saved(strategy))


@pytest.mark.parametrize(
    ("changes", "weights"),
    [
        ({"strategy.weights.A": 2}, {"BRK.B": 1, "A": 2}),
        ({"strategy": {"weights.A": 2}}, {"BRK.B": 1, "A": 2}),
        ({"strategy.weights.BRK.B": 2}, {"BRK.B": 2}),
        ({'strategy.weights."BF.B"': 2}, {"BRK.B": 1, "BF.B": 2}),
        ({"strategy.weights": {"BF.B": 2, 3: 4}}, {"BRK.B": 1, "BF.B": 2, 3: 4}),
    ],
)
def test_keys_are_split_only_down_to_a_setting(changes, weights):
    assert merged({"strategy": {"weights": {"BRK.B": 1}}}, changes) == {"strategy": {"weights": weights}}
