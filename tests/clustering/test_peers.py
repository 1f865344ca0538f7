from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from backtester.strategies.cluster_forest import RATIOS
from kit import snapshot
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

from backtester import InputError, deciles, find_peers, peer_features, peer_labels, scale, simulate_market
from backtester.clustering import kmeans
from backtester.clustering.peers import _merge_small_groups
from backtester.runtime.context import Context


@pytest.fixture(scope="module")
def past():
    return snapshot(simulate_market(companies=160, years=3), "2024-03-04")


def test_scaling():
    nan = np.nan
    ratios = pd.DataFrame(
        {
            "a": [*np.expm1([1, 2, 3, 4, 50]), 5],
            "b": [-1, 0, nan, 1, 0, nan],
            "c": [1, 1, 1, 1, 1, np.inf],
            "nobody": nan,
        }
    )
    scaled = scale(ratios)
    assert list(scaled) == ["a", "b", "c"] and list(scaled.index) == [0, 1, 2, 3, 4]
    assert scaled["a"].tolist() == pytest.approx([-1, -0.5, 0, 0.5, 3])
    assert scaled["b"].tolist() == pytest.approx([-2, 0, 0, 2, 0])


def test_deciles_are_even_and_ties_share_one():
    table = deciles(pd.DataFrame({"rising": np.arange(50.0), "flat": 1.0}))
    assert table["rising"].tolist() == np.repeat(range(10), 5).tolist()
    assert table["flat"].nunique() == 1


def test_silhouette_and_elbow_find_planted_clusters():
    points, truth = make_blobs(200, 6, centers=5, random_state=0)
    search = kmeans.search(points, range(2, 12), Context())
    best = search.best_silhouette()
    assert best.k == search.elbow().k == 5
    assert adjusted_rand_score(truth, best.labels) == 1
    assert best.silhouette == pytest.approx(silhouette_score(points, best.labels))


def test_k_is_capped_at_the_distinct_points():
    assert kmeans.search(np.repeat([[0.0, 0], [0, 1], [0, 2]], 4, axis=0), [5, 6], Context()).trace["k"].tolist() == [3]


def test_a_small_group_joins_its_nearest_neighbour():
    points = np.array([0.0] * 5 + [10] * 5 + [8] * 2)[:, None]
    assert _merge_small_groups(np.array([0] * 5 + [1] * 5 + [2] * 2), points).tolist() == [0] * 5 + [1] * 7


def test_each_kind_of_peers(past):
    def agreement(method):
        groups = find_peers(past, RATIOS, Context(), method).groups
        assert groups.value_counts().min() >= 5
        return adjusted_rand_score(past.sectors[groups.index], groups)

    assert agreement("sector") == 1
    assert agreement("kmeans") > 0.7
    assert abs(agreement("shuffled")) < 0.1
    assert agreement("none") == 0
    assert agreement("comovement") > 0.05  # industries move together only faintly here


def test_shuffled_groups_do_not_claim_the_silhouette_of_real_ones(past):
    real, shuffled = (find_peers(past, RATIOS, Context(), method, k=8) for method in ("kmeans", "shuffled"))
    assert real.summary()["silhouette"] > 0 and np.isnan(shuffled.summary()["silhouette"]) and shuffled.k == 8


def test_features_are_offsets_from_today_s_peers(past):
    peers = find_peers(past, RATIOS, Context(), k=8)
    features = peer_features(past, peers)
    group = peers.groups.index[peers.groups == 0]
    now, before = (scale(each.ratios[RATIOS]).loc[group, "net_margin"] for each in (past, past.earlier(1)))
    gain = past.prices.iloc[-1][group] / past.prices.loc[past.earlier(1).date, group]
    offset = now - now.mean()
    assert features.loc[group, "net_margin"].tolist() == pytest.approx(offset.tolist())
    assert features.loc[group, "net_margin_change"].tolist() == pytest.approx(
        (offset - before + before.mean()).tolist()
    )
    assert features.loc[group, "relative_return"].tolist() == pytest.approx((gain - gain.mean()).tolist())
    assert features["distance"].tolist() == pytest.approx(np.linalg.norm(features[RATIOS], axis=1))


def test_labels_rank_returns_less_the_peer_mean():
    returns = pd.Series([*range(6), *np.arange(6) + 100.1]) * [1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2]
    labels = peer_labels(returns, pd.Series([0] * 6 + [1] * 6))
    assert labels.tolist() == [-1, -1, 0, 0, 0, 1, -1, -1, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"method": "sectors"}, "Did you mean 'sector'"),
        *(({"k": k}, "k should be a whole number") for k in (0, 2.5, True, "elbow", None)),
        *(({"k_range": bounds}, "k_range should be") for bounds in (5, (9, 3), (0, 4), (3, 4, 5))),
    ],
)
def test_an_unknown_choice_is_refused(past, choice, message):
    with pytest.raises(InputError, match=message):
        find_peers(past, RATIOS, Context(), **choice)


def test_a_gap_on_the_last_decision_day_leaves_no_mark_on_the_features():
    market = simulate_market(companies=40, years=2)
    gappy = replace(market, adj_close=market.adj_close.copy(), raw_close=market.raw_close.copy())
    ticker = snapshot(market, "2024-06-03").universe[0]
    gappy.adj_close.loc["2024-03-04", ticker] = gappy.raw_close.loc["2024-03-04", ticker] = np.nan
    whole, with_gap = (
        peer_features(past, find_peers(past, RATIOS, Context(), "none")).loc[ticker]
        for past in (snapshot(dataset, "2024-06-03") for dataset in (market, gappy))
    )
    assert with_gap["net_margin_change"] == pytest.approx(whole["net_margin_change"]) != 0
    assert with_gap["relative_return"] == pytest.approx(whole["relative_return"], abs=0.04)
