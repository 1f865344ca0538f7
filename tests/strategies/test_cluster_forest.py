import pytest
from backtester.strategies.cluster_forest import ClusterForest
from kit import QUICK, quick
from sklearn.naive_bayes import GaussianNB

import backtester
from backtester.evaluation.panel import Panel
from backtester.evaluation.signal import RankICs, rank_ics


def signal(**changes):
    backtest = backtester.backtest("demo", overlay="none", **changes)
    return dict(RankICs.of(rank_ics(Panel(backtest.timeline, backtest.walk.dates), backtest.walk.decisions)))


def test_it_finds_the_planted_signal_and_needs_peers_to():
    metrics = backtester.run("demo").metrics
    assert metrics["signal"]["rank_ic"] > 0.1
    assert metrics["luck"]["p_value"] < 0.01 and metrics["verdict"]["skill"]
    assert signal(strategy={"peers": "none"})["rank_ic"] < metrics["signal"]["rank_ic"] - 0.02


def test_it_finds_nothing_where_nothing_is_planted():
    found = signal(demo={"signal": 0})
    assert abs(found["rank_ic"]) < 0.03 and abs(found["rank_ic_t"]) < 2


def test_the_spread_subtracts_the_negative_class():
    positive, spread = (
        quick(strategy={"score": kind}).scores.set_index(["date", "ticker"])["score"] for kind in ("positive", "spread")
    )
    assert positive.between(0, 1).all() and spread.min() < 0
    assert (positive - spread).between(0, 1).all()


def test_the_model_can_be_named_or_given():
    choices = ["GaussianNB", "sklearn.naive_bayes.GaussianNB", GaussianNB()]
    first, *others = (quick(strategy={"model": model, "model_settings": None}).scores for model in choices)
    assert all(first.equals(other) for other in others) and not first.equals(quick().scores)


@pytest.mark.parametrize("peers", ["sector", "shuffled", "comovement"])
def test_other_peers_give_other_groups(peers):
    last, usual = (quick(strategy={"peers": each}).walk.decisions[-1] for each in (peers, "kmeans"))
    assert len(last.scores) == len(usual.scores) and not last.diagnostics.columns["group"].equals(
        usual.diagnostics.columns["group"]
    )


def test_a_subclass_adds_a_feature():
    class WithTrend(ClusterForest):
        def features(self, past):
            return super().features(past).assign(trend=past.prices.iloc[-1] / past.prices.iloc[0])

    assert "trend" in quick(strategy=QUICK | {"use": WithTrend}).walk.decisions[-1].importance
