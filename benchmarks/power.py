"""Can the verdict say yes to a small real signal, and no to tilts? Default portfolios, quarterly, on real data.

python benchmarks/power.py DATA [RUNS]
"""

import sys
from functools import cache

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import backtester
from backtester.evaluation.headline import Evidence, Headline
from backtester.evaluation.luck import random_books
from backtester.evaluation.panel import Panel, centred_ranks
from backtester.evaluation.signal import describe_signal

FOUND = (Headline.SKILL, Headline.RANKING_WORKS)
WORTHLESS = ("noise", "a sector dummy", "a volatility tilt", "a size tilt")


@cache
def market(folder: str) -> tuple[backtester.Dataset, Panel]:
    dataset = backtester.Dataset.read(folder)
    backtest = backtester.backtest("momentum", dataset, start="2008-01-01", jobs=1)
    return dataset, Panel(backtest.timeline, backtest.walk.dates)


def standard(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(centred_ranks(values)) * np.sqrt(12)


def scores_of(kind: str, ic: float, panel: Panel, random: np.random.Generator) -> np.ndarray:
    """A planted signal is the coming returns' ranks, drowned in noise until its rank IC is `ic`."""
    noise, sign = random.standard_normal(panel.returns.shape), random.choice([-1, 1])
    match kind:
        case "a sector dummy":
            return (panel.sectors == random.integers(panel.sectors.max() + 1)) + random.choice([0, 0.3]) * noise
        case "a volatility tilt" | "a size tilt":
            return sign * standard(panel.traits[kind.split()[1]]) + random.uniform(0, 1) * noise
        case "noise":
            return noise + random.uniform(0, 2) * random.standard_normal(noise.shape[1])
    return noise + ic / 0.977 * standard(panel.returns)  # ranking normal scores costs 2.3% of a small correlation


def judge(folder: str, kind: str, ic: float, seed: int) -> dict[str, float | str]:
    """The run's own tests, less the report; the luck test is drawn only where it can matter."""
    dataset, panel = market(folder)
    random = np.random.default_rng([seed, len(kind)])
    scores = pd.DataFrame(scores_of(kind, ic, panel, random), panel.dates, panel.timeline.history.tickers)
    start = "2013-01-01" if kind in WORTHLESS and seed % 2 else "2008-01-01"
    backtest = backtester.backtest(scores, dataset, start=start, seed=seed, jobs=1)
    signal, ics = describe_signal(Panel(backtest.timeline, backtest.walk.dates), backtest.walk.decisions)
    equity, counted = backtest.book.equity, np.ones(len(ics), dtype=bool)
    evidence = Evidence.of(ics, counted, equity.index[-1], 1.0, signal.tilt)
    if kind in WORTHLESS and evidence.headline in FOUND:
        luck, _ = random_books(backtest.book, seed).test(equity, backtest.timeline.daily_rates(equity.index))
        evidence = Evidence.of(ics, counted, equity.index[-1], luck.p_value, signal.tilt)
    return {
        "kind": kind,
        "recognised": evidence.headline in FOUND,
        "evidence of skill": evidence.headline is Headline.SKILL if kind in WORTHLESS else np.nan,
        "rank IC": signal.rank_ic,
        "detectable IC": signal.detectable_ic,
    }


def runs(kinds: dict[str, float], count: int) -> pd.DataFrame:
    from power import judge  # by its module's name, so that each worker reads the data once

    jobs = (delayed(judge)(sys.argv[1], kind, ic, seed) for kind, ic in kinds.items() for seed in range(count))
    return pd.DataFrame(Parallel(-1)(jobs))


if __name__ == "__main__":
    count = int(sys.argv[2]) if sys.argv[2:] else 60
    table = runs({"planted, 0.03": 0.03} | dict.fromkeys(WORTHLESS, 0.0), count)
    detectable = table.loc[table["kind"] == "planted, 0.03", "detectable IC"].mean()
    table = pd.concat([table, runs({"planted, of the detectable size": detectable}, 2 * count)])
    print(table.groupby("kind", sort=False).mean().round(3).to_string())
