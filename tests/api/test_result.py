import json
import tomllib

import pandas as pd
import pytest
from kit import Noise, Scripted, closes, small_market
from pandas.testing import assert_frame_equal

import backtester
from backtester import Dataset, InputError, Result
from backtester.api.result import TABLES


def assert_whole(loaded, result):
    for name in TABLES:
        assert_frame_equal(getattr(loaded, name), getattr(result, name), check_exact=True)
    assert (loaded.metrics, loaded.config, loaded.report()) == (result.metrics, result.config, result.report())


def test_a_saved_result_loads_whole(small_result, tmp_path):
    assert_whole(Result.load(small_result.save(tmp_path)), small_result)
    assert "<iframe" in small_result._repr_html_() and "Sharpe" in repr(small_result)


def test_odd_tickers_survive_saving(tmp_path):
    names = ["NA", "007", "=1+1", "'=x", "TRUE"]
    prices = closes(**{name: [1, 2, 3 + n] for n, name in enumerate(names)})
    result = backtester.run(Scripted(lines=[" ".join(names)]), Dataset.from_frames(prices))
    assert result.scores["ticker"].tolist() == names
    assert_whole(Result.load(result.save(tmp_path)), result)


def test_a_newer_or_broken_result_is_refused(small_result, tmp_path):
    small_result.save(tmp_path)
    (tmp_path / "trades.csv").unlink()
    with pytest.raises(InputError, match=r"trades\.csv"):
        Result.load(tmp_path)
    (tmp_path / ".backtester").unlink()
    (tmp_path / "metrics.json").write_text(json.dumps({"provenance": {"format": 99}}))
    with pytest.raises(InputError, match="format 99"):
        Result.load(tmp_path)


@pytest.mark.parametrize("days", [2, 3, 70])
@pytest.mark.parametrize("prices", [{"A": [5]}, {"A": [5, 6, 4], "B": [1, None]}])
def test_the_smallest_runs_still_report(days, prices, tmp_path):
    result = backtester.run(Noise(), Dataset.from_frames(closes(days=70, **prices)[:days]), portfolio={"cost_bps": 0})
    assert not result.metrics["verdict"]["skill"]
    assert "Too short to judge" in (result.save(tmp_path) / "report.html").read_text()


def test_lapsed_orders_are_noted():
    result = backtester.run(Scripted(lines=["A B"]), Dataset.from_frames(closes(A=[1, None, 1], B=[1])))
    assert "1 order to buy or rebalance lapsed" in repr(result)


def test_the_resolved_config_spells_out_every_setting(small_result):
    config = tomllib.loads(small_result.config)
    assert (config["lag_days"], config["strategy"]["use"], config["strategy"]["peers"]) == (
        62,
        "cluster_forest",
        "kmeans",
    )


def test_compare_measures_over_the_common_dates(small_result, tmp_path):
    short = backtester.run("value", small_market(), start="2023-01-01", end="2024-06-28")
    comparison = backtester.compare(small_result.save(tmp_path / "forest"), short)
    table = comparison.table.set_index("run")
    assert list(table.index) == ["forest", "value", "equal_weight", "benchmark"]
    assert table.loc["value", "sharpe"] == pytest.approx(short.metrics["strategy"]["sharpe"])
    assert table.loc["value", "rank_ic"] == pytest.approx(short.metrics["signal"]["rank_ic"])
    values = small_result.equity.set_index("date")["strategy"]
    assert table.loc["forest", "final_value"] == pytest.approx(1e5 * values["2024-06-28"] / values["2023-03-03"])
    saved = comparison.save(tmp_path / "both")
    assert pd.read_csv(saved / "compare.csv")["run"].tolist() == list(table.index)
    with pytest.raises(InputError, match="no dates in common"):
        backtester.compare(short, backtester.run("value", small_market(), end="2022-06-01"))


def test_a_run_that_never_buys_loads(tmp_path):
    class Nothing(backtester.Strategy):
        def score(self, past):
            return past.prices.iloc[-1] < 0

    result = backtester.run(Nothing(), "demo", demo={"companies": 20, "years": 2})
    assert Result.load(result.save(tmp_path)).holdings.empty
