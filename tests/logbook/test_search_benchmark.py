"""benchmarks/search.py, in small."""

import runpy
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(scope="module")
def researchers():
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "search.py"))
    panel = benchmark["market"](0, companies=60, years=10)

    def means(count, ic, copies):
        return pd.DataFrame(benchmark["research"](panel, ic, copies, seed) for seed in range(count)).mean()

    return means


def test_the_best_of_forty_worthless_ideas_passes_alone_but_not_the_search_test(researchers):
    means = researchers(30, ic=0, copies=False)
    assert means["best passes alone"] > 0.4
    assert means["best passes the search test"] <= 0.1


def test_a_planted_signal_survives_forty_near_copies(researchers):
    means = researchers(5, ic=0.12, copies=True)
    assert means["best passes the search test"] == 1
    assert means["tries' worth at p = 0.001"] < 8
