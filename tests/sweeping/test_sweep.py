import json
import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from kit import QUICK, Noise, Scripted, closes, small_market

import backtester
from backtester import Dataset, InputError
from backtester.sweeping.grid import grid

FIGURES = ("cagr", "sharpe", "max_drawdown")


def sweep(vary, config=None, **options):
    return backtester.sweep(config or {"strategy": QUICK}, vary, **{"data": small_market(), "jobs": 1} | options)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("5..7", [5, 6, 7]),
        ("5..6,11,silhouette,5", [5, 6, 11, "silhouette"]),
        ("kmeans, none", ["kmeans", "none"]),
        ("0.25,1/2", [0.25, 0.5]),
        ("[2,4],[5,15]", [[2, 4], [5, 15]]),
        ("../a,../b", ["../a", "../b"]),
    ],
)
def test_values(text, values):
    assert grid({"key": text}, [0])[0] == {"key": values}


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({"portfolio.top": "1..999999999999"}, "at most 1,000"),
        ({"portfolio.top": "1..600,1..900"}, "at most 1,000"),
        ({"portfolio.top": "1..40", "portfolio.cost_bps": "1..40"}, "at most 1,000"),
        ({"portfolio.top": "9..5"}, "a range rises"),
        ({"portfolio.top": ""}, "no values"),
        ({"portfolio.topp": "1,2"}, "Did you mean 'top'"),
        ({"strategy.k": "5,1"}, "strategy.k should be"),
        ({"start": "2022-01-01,2023-01-01"}, "same dates"),
    ],
)
def test_a_bad_grid_is_refused_before_any_fit(vary, message, fits):
    with pytest.raises(InputError, match=message):
        sweep(vary, cache=False)
    assert not fits


def test_a_row_equals_the_single_run(tmp_path):
    result = sweep({"strategy.k": [3, "silhouette"], "portfolio.top": [5, 10]}, seeds=2)
    assert list(result.table)[:7] == ["strategy.k", "portfolio.top", "seed", *FIGURES, "rank_ic"]
    for row in result.table.iloc[[1, 6]].to_dict("records"):
        settings = {key: row[key] for key in ("strategy.k", "portfolio.top", "seed")}
        single = backtester.run({"strategy": QUICK}, small_market(), settings=settings, cache=False).metrics
        assert [row[name] for name in FIGURES] == pytest.approx(
            [single["strategy"][name] for name in FIGURES], rel=1e-12
        )
        assert row["rank_ic"] == pytest.approx(single["signal"]["rank_ic"])
    assert result.metrics["best"]["sharpe"] == result.table["sharpe"].max()
    assert sum(result.metrics["silhouette_choice"].values()) == single["decisions"]
    page = (result.save(tmp_path) / "report.html").read_text()
    assert "Does strategy.k matter?" in page and "Two settings together" in page and "seed noise" in page


def test_portfolio_settings_refit_nothing_even_without_the_cache(fits):
    backtester.backtest({"strategy": QUICK}, small_market(), cache=False, jobs=1)
    once = dict(fits)
    fits.clear()
    sweep({"portfolio.top": "3..5", "portfolio.cost_bps": [0, 20]}, cache=False)
    assert fits == once


def test_all_variants_cover_the_same_dates_and_one_failure_loses_no_other():
    result = sweep({"strategy.months": [3, 600, 24]}, "momentum")
    table = result.table.set_index("strategy.months")
    assert "Too little history" in table.loc[600, "error"] and table["sharpe"].count() == 2
    assert "Failed: strategy.months=600" in repr(result) and "Too little history" in result.report()
    single = backtester.run("momentum", small_market(), start=result.metrics["start"], strategy={"months": 3}).metrics
    assert result.metrics["start"] == "2023-03-03"
    assert table.loc[3, "sharpe"] == pytest.approx(single["strategy"]["sharpe"])


def test_a_variant_without_variance_cannot_win():
    prices = closes(
        STEADY=[100 * 1.0005**day for day in range(150)], FALLING=[100 - day / 3 + day % 2 for day in range(150)]
    )
    dataset = Dataset.from_frames(prices, market=pd.DataFrame({"date": prices.index, "risk_free": 0.126}))
    result = sweep(
        {"strategy.lines": [["STEADY"], ["FALLING"]]}, Scripted(lines=[""]), data=dataset, portfolio={"cost_bps": 0}
    )
    assert result.table["sharpe"].isna().tolist() == [True, False]
    assert result.metrics["best"]["strategy.lines"] == '["FALLING"]'


@pytest.mark.parametrize(
    ("vary", "words"),
    [
        ({"portfolio.cost_bps": [0, 900]}, "portfolio.cost_bps exceed"),
        ({"portfolio.cost_bps": [10, 11]}, "do not exceed"),
    ],
)
def test_the_verdict_weighs_differences_against_seed_noise(vary, words):
    assert words in sweep(vary, Noise(), seeds=3).metrics["verdict"]


def test_timing_and_overlay_settings_can_vary():
    result = sweep({"lag_days": [45, 62], "overlay.exposure.selloff": [0, 1], "overlay.exposure.rally": [1]}, Noise())
    assert result.metrics["start"] == "2021-03-03" and result.metrics["judged"] == "overlay"
    same = (result.table["overlay_cagr"] - result.table["cagr"]).abs() < 1e-12
    assert same.tolist() == [False, True, False, True]


def test_the_overlay_can_be_swept_on_and_off():
    table = sweep({"overlay": "none,{exposure={selloff=0}}"}, Noise()).table
    assert (table["overlay_cagr"] == table["cagr"]).tolist() == [True, False]


def test_the_fast_extra_is_used_and_recorded():
    pytest.importorskip("sklearnex", reason="the fast extra is not installed")
    plain, fast, again = (sweep({"strategy.k": [4]}, fast=each, cache=False) for each in (False, True, True))
    assert fast.metrics["provenance"]["fast"] and "scikit-learn-intelex" in fast.metrics["provenance"]["versions"]
    assert plain.table["rank_ic"][0] != fast.table["rank_ic"][0] == again.table["rank_ic"][0]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_sweep_resumes(stop, tmp_path, monkeypatch, fits):
    cache = tmp_path / "cache"
    monkeypatch.setenv("BACKTESTER_CACHE", str(cache))
    settings = {"demo.companies": 50, "demo.years": 4, "strategy.model_settings.n_estimators": 8}
    changes = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    line = [sys.executable, "-m", "backtester", "sweep", "demo", "--vary=strategy.k=3..6", "--jobs=2", *changes]
    process = subprocess.Popen(
        line,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while process.poll() is None and len(list(cache.glob("*"))) < 34:  # a variant leaves 28
        time.sleep(0.02)
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    _, errors = process.communicate(timeout=60)  # returns only once the workers are gone too
    assert process.returncode != 0 and "Traceback" not in errors
    assert not (tmp_path / "reports").exists()
    resumed = backtester.sweep("demo", {"strategy.k": "3..6"}, settings=settings, jobs=1)
    assert resumed.table["sharpe"].count() == 4
    assert fits["RandomForestClassifier"] <= 36


def test_the_verdict_names_the_best_setting_and_claims_no_lead_where_it_trails():
    verdict = sweep({"portfolio.cost_bps": [1000, 900]}, Noise()).metrics["verdict"]
    assert "The highest Sharpe ratio is at portfolio.cost_bps = 900." in verdict
    assert "trails its baseline" in verdict and "lead" not in verdict
