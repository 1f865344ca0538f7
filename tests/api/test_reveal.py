import json

import numpy as np
import pandas as pd
import pytest
from kit import small_market

import backtester
from backtester import InputError
from backtester.evaluation.holdout import Stretch, predictions

DAYS = small_market().adj_close.index
CONFIG = {"holdout": DAYS[-300].date(), "rebalance": "monthly", "strategy": {"use": "momentum"}}


def invented(random, days, ic=0.05, drift=0.0004):
    market = random.standard_t(5, days) * 0.008
    returns = {"strategy": market + random.normal(drift, 0.004, days), "baseline": market}
    values = (1 + pd.DataFrame(returns, DAYS[:days])).cumprod()
    return Stretch(values, np.zeros(days - 1), pd.Series(random.normal(ic, 0.1, days // 21)))


def test_the_intervals_cover_about_95_in_100():
    random = np.random.default_rng(0)
    found = [predictions(invented(random, 750), invented(random, 500)) for _ in range(400)]
    for name in found[0]:
        assert 0.92 < np.mean([each[name].position == "within" for each in found]) < 0.98, name


def test_an_edge_that_vanishes_is_below():
    random = np.random.default_rng(0)
    found = predictions(invented(random, 750, 0.2, 0.004), invented(random, 500, 0, 0))
    assert {(each.position, each.too_wide) for each in found.values()} == {("below", False)}


def test_the_two_periods_make_the_whole_run(monkeypatch):
    counted = []
    monkeypatch.setattr("backtester.api.reveal.count_reveal", lambda *given: counted.append(given) or (2, 7))
    reveal = backtester.reveal(CONFIG, small_market(), jobs=1)
    earlier = backtester.backtest(CONFIG, small_market(), jobs=1).equity["strategy"]
    whole = backtester.backtest(CONFIG, small_market(), holdout=None, jobs=1).equity["strategy"]
    figures = reveal.figures
    assert (1 + figures.cagr.earlier) ** figures.earlier.years == pytest.approx(earlier.iloc[-1] / earlier.iloc[0])
    assert (1 + figures.cagr.sealed) ** figures.sealed.years == pytest.approx(whole.iloc[-1] / earlier.iloc[-1])
    assert [(config.holdout, simulated) for config, simulated in counted] == [(CONFIG["holdout"], True)]
    for text in (repr(reveal), reveal.report()):
        assert "reveal 2 of" in text and "7 earlier tries" in text and "too wide to tell" in text


def test_one_sealed_day_is_too_short(cli, tmp_path):
    small_market().save(tmp_path / "data")
    code, out, _ = cli("reveal", "momentum", "--data", "data", "--set", f"holdout={DAYS[-1].date()}", "--out", "out")
    assert code == 0 and "The sealed period is too short to tell" in out and "of project" not in out
    assert json.loads((tmp_path / "out" / "metrics.json").read_text())["too_short"]


@pytest.mark.parametrize("change", [{"holdout": None}, {"holdout": "9999-01-01"}, {"end": DAYS[-400].date()}])
def test_nothing_to_reveal(change):
    with pytest.raises(InputError, match="nothing to reveal"):
        backtester.reveal(CONFIG | change, small_market())
