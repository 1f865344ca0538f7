from itertools import combinations

import numpy as np
import pytest
from kit import Noise
from scipy.stats import rankdata

import backtester
from backtester.sweeping.overfitting import expected_best_sharpe, overfitting_probability, probabilistic_sharpe


@pytest.mark.parametrize(
    ("trials", "skew", "kurtosis", "expected"), [(100, -3, 10, 0.9004), (46, -3, 10, 0.9505), (88, 0, 3, 0.9505)]
)
def test_the_worked_example_of_the_deflated_sharpe_paper(trials, skew, kurtosis, expected):
    hurdle = expected_best_sharpe(trials, variance=0.5 / 250)
    assert probabilistic_sharpe(2.5 / np.sqrt(250), hurdle, 1250, skew, kurtosis) == pytest.approx(expected, abs=1e-4)


def test_the_overfitting_probability_matches_the_algorithm_spelt_out():
    returns = np.random.default_rng(0).normal(np.linspace(0, 0.15, 10), 1, (400, 10))
    blocks, logits = np.split(returns, 8), []
    for chosen in combinations(range(8), 4):
        inside, outside = (np.vstack([blocks[n] for n in range(8) if (n in chosen) == side]) for side in (True, False))
        winner = np.argmax(inside.mean(axis=0) / inside.std(axis=0))
        rank = rankdata(outside.mean(axis=0) / outside.std(axis=0))[winner] / 11
        logits.append(np.log(rank / (1 - rank)))
    assert 0 < overfitting_probability(returns, blocks=8) == pytest.approx(np.mean(np.array(logits) <= 0))


@pytest.mark.parametrize("variants", [2, 3, 12])
def test_noise_overfits_half_of_the_time_and_a_true_winner_never(variants):
    noise = np.random.default_rng(1).normal(size=(150, 320, variants))
    assert np.mean([overfitting_probability(each, blocks=8) for each in noise]) == pytest.approx(0.5, abs=0.07)
    assert overfitting_probability(noise[0] + np.eye(variants)[0]) == 0


def test_a_search_of_markets_without_a_signal_finds_nothing():
    markets = [backtester.simulate_market(seed, signal=0, companies=40, years=3) for seed in range(6)]
    found = [backtester.sweep(Noise(), seeds=8, data=market, portfolio={"top": 3}).metrics for market in markets]
    assert max(each["deflated_sharpe"] for each in found) < 0.95
    assert 0.25 < np.mean([each["overfitting_probability"] for each in found]) < 0.75
