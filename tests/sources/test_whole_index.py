"""From the free sources to fifteen years of backtest, against the reference dataset."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from sources.replayed import whole_index

import backtester
from backtester.data.checks.checkup import check
from backtester.data.dataset import Dataset

# In a process of its own, so that its memory is its own; unpaced, as the server is ours.
FETCH = """
import resource, sys
from backtester.sources import fetch_sp500, web
web.PAUSE_SECONDS = web.BACKOFF_SECONDS = 0
print(fetch_sp500(sys.argv[1], jobs=1))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def yearly_growth(equity):
    return (equity.iloc[-1] / equity.iloc[0]) ** (365.25 / (equity.index[-1] - equity.index[0]).days) - 1


@pytest.mark.real_data
def test_one_fetch_without_a_key_backtests_from_2010(services, shared, out, tmp_path):
    pytest.importorskip("resource")
    reference = Dataset.read(shared / "sp500")
    services.routes |= whole_index(shared / "recordings", reference)
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", FETCH, str(out)], env=environment, capture_output=True, text=True)
    print(done.stderr, done.stdout)
    assert done.returncode == 0
    assert int(done.stdout.split()[-1]) < 2e9
    checkup = check(out)
    assert checkup.faults == []

    ours = backtester.backtest("momentum", data=checkup.dataset, jobs=1).equity.set_index("date")
    theirs = backtester.backtest("momentum", data=reference, jobs=1, start=str(ours.index[0].date())).equity
    theirs = theirs.set_index("date")
    both = pd.concat([ours["equal_weight"], theirs["equal_weight"]], axis=1, keys=["ours", "reference"]).dropna()
    growth = yearly_growth(both)
    print(f"From {ours.index[0]:%Y-%m-%d}, equal weight a year: {growth.round(4).to_dict()}")
    assert ours.index[0] <= pd.Timestamp("2010-07-01") and both.index[-1].year == 2024
    assert growth["ours"] == pytest.approx(growth["reference"], abs=0.003)

    small = {"start": "2023-01-01", "strategy.model_settings": {"n_estimators": 10}, "strategy.k": 5}
    equity = backtester.backtest("cluster_forest", data=checkup.dataset, jobs=1, settings=small).equity
    assert equity["strategy"].notna().all() and equity["strategy"].nunique() > 100
