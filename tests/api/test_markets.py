import json

import numpy as np
import pandas as pd
import pytest
from kit import small_market
from sklearn.metrics import adjusted_mutual_info_score

import backtester
from backtester import InputError
from backtester.clustering.comovement import pairwise_correlation
from backtester.clustering.regimes import name_regimes


def planted(groups, seed=0):
    """Log levels of 15 series a group, whose changes correlate at 0.5 within it."""
    random = np.random.default_rng(seed)
    changes = np.repeat(random.normal(size=(200, groups)), 15, axis=1) + random.normal(size=(200, 15 * groups))
    names = [f"g{n // 15}-{n}" for n in range(15 * groups)]
    return pd.DataFrame(0.03 * changes.cumsum(axis=0), pd.bdate_range("2023-01-02", periods=200), names)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("groups", [2, 3, 5, 8])
def test_planted_groups_are_recovered(groups, seed):
    result = backtester.comovement(100 * np.exp(planted(groups, seed)))
    assert result.metrics["k"] == groups
    assert adjusted_mutual_info_score(result.clusters["name"].str[:2], result.clusters["cluster"]) == pytest.approx(1)
    assert all(0.35 < group["inner_correlation"] < 0.65 for group in result.metrics["groups"])


def test_probabilities_are_read_as_log_odds():
    levels = planted(3)
    odds, prices = backtester.comovement(1 / (1 + np.exp(-levels))), backtester.comovement(100 * np.exp(levels))
    assert (odds.metrics["kind"], prices.metrics["kind"]) == ("probability", "price")
    np.testing.assert_allclose(odds.found.correlation, prices.found.correlation, atol=1e-4)


def test_unclustered_series_are_listed_with_the_reason():
    prices = 100 * np.exp(planted(3))
    alone = pd.Series(
        np.random.default_rng(0).uniform(90, 110, 60), pd.bdate_range("2020-01-01", periods=60), name="alone"
    )
    table = prices.assign(flat=5.0, short=prices.iloc[:10, 0]).join(alone, how="outer")
    clusters = backtester.comovement(table).clusters.set_index("name")
    assert clusters["reason"].dropna().str.partition(":")[0].to_dict() == {
        "alone": "unconnected",
        "flat": "flat",
        "short": "short",
    }
    assert clusters["cluster"].nunique() == 3 and clusters["cluster"].isna().sum() == 3


def test_the_most_opposed_group():
    levels = planted(3)
    levels.iloc[:, 30:] = -levels.iloc[:, :15].to_numpy()
    result = backtester.comovement(100 * np.exp(levels), k=3)
    named = {group["cluster"]: group["members"][0][:2] for group in result.metrics["groups"]}
    opposed = {named[group["cluster"]]: named[group["most_opposed"]] for group in result.metrics["groups"]}
    assert (opposed["g0"], opposed["g2"]) == ("g2", "g0")


def test_correlation_over_shared_days_matches_pandas():
    changes = planted(2).diff().mask(np.random.default_rng(1).random((200, 30)) < 0.6)
    expected = changes.corr(min_periods=30).mask(np.eye(30, dtype=bool))
    np.testing.assert_allclose(pairwise_correlation(changes.to_numpy(), 30, block=7)[0], expected, atol=1e-6)


def test_too_many_series_are_refused():
    with pytest.raises(InputError, match="8,000 series"):
        backtester.comovement(
            pd.DataFrame(1.0, pd.bdate_range("2024-01-01", periods=3), [f"s{n}" for n in range(8001)])
        )


def test_regimes_are_named_from_their_centres():
    centres = {"rally": (0.02, 0.022), "calm": (0.002, 0.008), "selloff": (-0.02, 0.019)}
    assert name_regimes(np.array(list(centres.values()))) == list(centres)
    assert name_regimes(np.array([(-0.01, 0.03), (0, 0.01)])) == ["turbulent", "calm"]
    more = centres | {"mild_selloff": (-0.01, 0.01), "choppy": (0.001, 0.05)}
    assert name_regimes(np.array(list(more.values()))) == list(more)


def test_regimes_without_a_file_use_the_series_in_arch():
    result = backtester.regimes(k=3)
    assert "arch" in repr(result) and "arch" in result.report()
    assert sum(each["days"] for each in result.metrics["regimes"].values()) == len(result.regimes)
    assert [sum(row.values()) for row in result.metrics["transitions"].values()] == pytest.approx([1, 1, 1])
    assert result.metrics["persistence_ratio"] > 1.5


def test_regimes_of_a_dataset_are_those_of_its_nasdaq():
    market = small_market()
    assert backtester.regimes(market).regimes.equals(backtester.regimes(market.market["nasdaq"]).regimes)
    with pytest.raises(InputError, match="Name one with --column"):
        backtester.regimes(market.market)
    with pytest.raises(InputError, match="from 60"):
        backtester.regimes(market, start="2024-12-01")


@pytest.mark.real_data
def test_the_published_nasdaq_regimes(shared):
    metrics = backtester.regimes(shared / "nasdaq100.csv", start="2015-01-01").metrics
    assert (metrics["k"], round(metrics["silhouette"], 2), round(metrics["persistence_ratio"], 1)) == (3, 0.49, 1.8)
    published = {"calm": (2084, 0.18, 0.82), "selloff": (438, -2.04, 1.90), "rally": (377, 1.94, 2.23)}
    for name, (days, *points) in published.items():
        found = metrics["regimes"][name]
        assert found["days"] == pytest.approx(days, abs=30)
        assert [100 * found["mean_return"], 100 * found["volatility"]] == pytest.approx(points, abs=0.06)
    moves = [100 * metrics[f"next_move_after_{kind}"] for kind in ("calm", "turbulent")]
    assert moves == pytest.approx([0.79, 1.41], abs=0.06)


@pytest.mark.real_data
def test_stocks_move_with_their_sectors(shared):
    clusters = backtester.comovement(shared / "sp500", start="2023-01-01").clusters
    both = clusters.merge(pd.read_csv(shared / "sp500/companies.csv"), left_on="name", right_on="ticker")
    both = both.dropna(subset=["cluster", "sector"])
    assert len(both) > 500
    assert adjusted_mutual_info_score(both["sector"], both["cluster"]) >= 0.55


@pytest.mark.real_data
def test_prediction_markets_that_overlap_in_part(shared):
    result = backtester.comovement(shared / "polymarket/closes.parquet", titles=shared / "polymarket/titles.csv")
    assert len(result.clusters) == 413 and result.metrics["k"] == 6
    assert result.clusters["reason"].str.startswith("chance").sum() == 98 + 89
    assert "Jerome Powell" in result.report()


def test_saved_metrics_read_back_as_the_typed_figures(tmp_path):
    for result in (backtester.regimes(small_market()), backtester.comovement(100 * np.exp(planted(3)))):
        saved = json.loads((result.save(tmp_path / result.kind) / "metrics.json").read_text())
        assert saved == result.metrics == type(result.figures).model_validate(saved).dump()
        assert saved["start"] == f"{result.figures.start:%Y-%m-%d}"
