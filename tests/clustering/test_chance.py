import numpy as np
import pandas as pd
import pytest

import backtester

NOISES = {
    "normal": lambda random: random.normal(size=(250, 40)),
    "few": lambda random: random.normal(size=(250, 5)),
    "heavy tails": lambda random: random.standard_t(2.5, (100, 120)),
    "shared wild days": lambda random: random.normal(size=(250, 100)) * random.lognormal(0, 0.7, (250, 1)),
}


def prices(changes):
    days = pd.bdate_range("2020-01-01", periods=len(changes))
    return pd.DataFrame(100 * np.exp(0.01 * changes.cumsum(axis=0)), days).add_prefix("s")


@pytest.mark.parametrize("noise", NOISES)
def test_noise_has_no_groups(noise):
    result = backtester.comovement(prices(NOISES[noise](np.random.default_rng(0))), max_k=10)
    assert result.metrics["k"] == 0 and result.clusters["reason"].str.startswith("chance").all()


def test_the_command_succeeds_and_says_so(cli):
    prices(NOISES["few"](np.random.default_rng(1))).to_csv("noise.csv")
    code, output, _ = cli("comovement", "noise.csv")
    assert code == 0 and output.startswith("No groups")


def test_one_group_amid_noise_stays():
    random = np.random.default_rng(0)
    changes = random.normal(size=(250, 40))
    changes[:, :15] += random.normal(size=(250, 1))
    result = backtester.comovement(prices(changes), max_k=10)
    (group,) = result.metrics["groups"]
    assert {f"s{n}" for n in range(15)} <= set(group["members"]) and "1 of 2 groups" in result.report()


def test_series_that_only_oppose_each_other_have_no_groups():
    changes = np.random.default_rng(0).normal(size=(250, 3))
    assert "No groups" in backtester.comovement(prices(changes - changes.mean(axis=1, keepdims=True))).report()


def test_one_shared_factor_is_one_group():
    random = np.random.default_rng(0)
    result = backtester.comovement(prices(random.normal(size=(250, 40)) + random.normal(size=(250, 1))), max_k=10)
    assert [group["size"] for group in result.metrics["groups"]] == [40]
