import base64
import json
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from kit import QUICK, Scripted, closes, frame, small_market

import backtester
from backtester import Dataset, Result
from backtester.report import lookup


def unpacked(text, kind):
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8).reshape(4, -1).T.ravel().view(kind)


def lookup_of(result):
    equity = result.equity.set_index("date")["strategy"]
    return lookup.lookup(result.details, equity, result.scores, result.trades, result.contributions)


@pytest.fixture(scope="module")
def flipping():
    prices = closes(days=200, A=np.linspace(10, 20, 200), B=np.linspace(10, 8, 200))
    strategy = Scripted(lines=["A B", "B A", "B A", "A B"])
    return backtester.run(strategy, Dataset.from_frames(prices), portfolio={"top": 1, "bottom": 1})


def test_a_change_of_sides_starts_a_holding_and_loses_no_profit(flipping):
    found = lookup_of(flipping)
    company, short = (unpacked(found.integers[name], "<i4") for name in ("company", "short"))
    assert short[company == 0].tolist() == [0, 1, 0] and short[company == 1].tolist() == [1, 0, 1]
    profits = np.bincount(company, unpacked(found.floats["profit"], "<f4"))
    assert profits == pytest.approx(flipping.contributions.groupby("ticker")["profit"].sum().to_numpy())


def test_past_the_limit_ranks_are_thinned_and_the_page_says_so(flipping, monkeypatch):
    monkeypatch.setattr(lookup, "RANKS", 4)
    assert lookup_of(flipping).dates == ["2020-06-01", "2020-12-01"]
    assert "Of 4 decisions, 2 are shown" in flipping.report()


def test_a_later_sale_is_dated_though_its_move_was_saved_undated(tmp_path):
    delistings = frame("ticker date return\nA 2020-03-05 0")
    dataset = Dataset.from_frames(closes(A=[1, 1, 2, None], B=[1]), delistings=delistings)
    saved = backtester.run(Scripted(lines=["A B"]), dataset, portfolio={"top": 1}).save(tmp_path)
    details = json.loads((saved / "details.json").read_text())
    details["quarters"][0]["moves"] = [move[:6] for move in details["quarters"][0]["moves"]]
    (saved / "details.json").write_text(json.dumps(details))
    (saved / ".backtester").unlink()
    result = Result.load(saved)
    day = result.trades["date"].iloc[-1]
    assert day > pd.Timestamp("2020-03-03") and f'"delisted",1,0.0,-199800,"{day:%F}"]' in result.report()


def test_a_linear_model_shows_coefficients_where_a_forest_shows_importances(small_result):
    strategy = QUICK | {"model": "RidgeClassifier", "model_settings": None, "peers": "sector"}
    linear = backtester.run({"strategy": strategy}, small_market(), jobs=1, start="2024-06-01")
    assert min(map(min, linear.details.coefficients.values())) < 0
    titles = ["<strong>Coefficients", "<strong>Feature importance", "<strong>Sector weights against"]
    assert [title in linear.report() for title in titles] == [True, False, True]
    assert [title in small_result.report() for title in titles] == [False, True, True]


def test_coefficients_that_are_all_positive_are_not_shown_as_shares(small_result):
    weights = {"importance": {}, "coefficients": {"size": [2.5] * small_result.figures.decisions}}
    page = replace(small_result, details=small_result.details.model_copy(update=weights)).report()
    assert "</i>+2.5<" in page and "250.0%" not in page
