"""Does the search test stop the best of 40 worthless ideas, and let a real one through? On simulated markets.

python benchmarks/search.py
"""

import numpy as np
import pandas as pd

import backtester
from backtester.evaluation.inference import LEVEL, Estimate
from backtester.evaluation.panel import Panel, centred_ranks, rank_correlations
from backtester.logbook.survival import p_of_best, trace_of

MARKETS, RESEARCHERS, TRIES = 10, 100, 40
TWEAK = 0.2  # of a near-copy's own noise to its idea's: two copies' scores correlate at 0.96
SEARCHES = {  # the true rank IC, and whether the tries are near-copies of one idea
    "worthless, unrelated": (0.0, False),
    "worthless, near-copies": (0.0, True),
    "planted IC 0.03, near-copies": (0.03, True),
    "planted IC 0.05, near-copies": (0.05, True),
}


def market(seed: int, **size: int) -> Panel:
    backtest = backtester.backtest("momentum", backtester.simulate_market(seed, signal=0, **size), jobs=1, cache=False)
    return Panel(backtest.timeline, backtest.walk.dates)


def worthless(panel: Panel, random: np.random.Generator) -> np.ndarray:
    """Scores of variance 1: half a lasting liking for each company, half fresh noise."""
    return (random.standard_normal(panel.returns.shape[1]) + random.standard_normal(panel.returns.shape)) / np.sqrt(2)


def research(panel: Panel, ic: float, copies: bool, seed: int) -> dict[str, float]:
    """One researcher's tries, of which the one with the highest t is kept."""
    random = np.random.default_rng(seed)
    idea = worthless(panel, random) + ic * np.sqrt(12) * np.nan_to_num(centred_ranks(panel.returns))
    scores = (idea + TWEAK * worthless(panel, random) if copies else worthless(panel, random) for _ in range(TRIES))
    ics = [pd.Series(rank_correlations(each, panel.returns), panel.dates) for each in scores]
    estimates, traces = [Estimate.of(each) for each in ics], [trace_of(each) for each in ics]
    best = max(estimates, key=lambda estimate: estimate.t)
    return {
        "first try passes": estimates[0].passes,
        "best passes alone": best.passes,
        "best passes the search test": best.passes and p_of_best(best.p_value, traces) < 1 - LEVEL,
        "tries' worth at p = 0.001": p_of_best(0.001, traces) / 0.001,
    }


if __name__ == "__main__":
    panels = [market(seed) for seed in range(MARKETS)]
    means = {
        name: pd.DataFrame(research(panels[seed % MARKETS], *search, seed) for seed in range(RESEARCHERS)).mean()
        for name, search in SEARCHES.items()
    }
    print(f"Means over {RESEARCHERS} researchers with {TRIES} tries each, of {len(panels[0].dates)} decisions:")
    print(pd.DataFrame(means).T.round(2).to_string())
