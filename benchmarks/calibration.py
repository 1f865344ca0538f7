"""Do the tests cry wolf? Strategies that know nothing should pass the luck test about 5% of the time.

python benchmarks/calibration.py DATA [KIND...]
"""

import os
import sys
import time
import zlib

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import backtester
from backtester.evaluation.luck import random_books
from backtester.evaluation.trading import Trading

RUNS = 40
KINDS = {
    "fresh noise": {},
    "persistent noise": {"loyalty": 1.5},
    "tilted to random sectors": {"loyalty": 0.7, "tilt": 1.0},
    "all in one random sector": {"loyalty": 0.7, "one_sector": True},
}
FIFTHS = {"top": "20%", "bottom": "20%"}
BOOKS = {  # each with scores that are tilted to random sectors
    "long-short": {"portfolio": FIFTHS},
    "by market cap": {"portfolio": {"top": "20%", "weights": "market_cap"}},
    "sector-neutral": {"portfolio": {"top": "20%", "sector_neutral": True}},
    "monthly": {"rebalance": "monthly"},
}


class Clueless(backtester.Strategy):
    loyalty: float = 0  # the weight of a lasting, random liking for each company
    tilt: float = 0  # and for each sector
    one_sector: bool = False

    def score(self, past: backtester.Snapshot) -> pd.Series:
        def liking(names: pd.Index | pd.Series) -> np.ndarray:
            table = np.random.default_rng(self.context.seed).standard_normal(10_007)
            return table[[zlib.crc32(str(name).encode()) % len(table) for name in names]]

        noise = np.random.default_rng([self.context.seed, past.date.toordinal()]).standard_normal(len(past.universe))
        sectors = np.where(past.sectors.isna(), -1, liking(past.sectors))
        favourite = 10 * self.one_sector * (sectors == sectors.max())
        return pd.Series(noise + self.loyalty * liking(past.universe) + self.tilt * sectors + favourite, past.universe)


def luck_test(real: backtester.Dataset | None, settings: dict, book: dict, seed: int) -> dict[str, float]:
    data = real or backtester.simulate_market(seed, signal=0)
    backtest = backtester.backtest(Clueless(**settings), data, start="2008-01-01", seed=seed, jobs=1, **book)
    equity, own = backtest.book.equity, Trading.of(backtest.book)
    started = time.perf_counter()
    luck = random_books(backtest.book, seed, count=200 if book else 1000)
    figures, _ = luck.test(equity, backtest.timeline.daily_rates(equity.index))
    return {
        "under 0.05": figures.p_value < 0.05,
        "mean p": figures.p_value,
        "positions, random/own": luck.average_positions / own.average_positions,
        "turnover, random/own": luck.turnover / own.turnover,
        "seconds on one core": time.perf_counter() - started,
    }


def search(seed: int) -> dict[str, float]:
    market = backtester.simulate_market(seed, signal=0, companies=150, years=8)
    metrics = backtester.sweep(
        Clueless(), {"strategy.loyalty": [0, 1, 2]}, seeds=4, data=market, jobs=1, seed=4 * seed
    ).metrics
    return {
        "overfitting probability": metrics["overfitting_probability"],
        "deflated Sharpe over 0.95": metrics["deflated_sharpe"] > 0.95,
    }


if __name__ == "__main__":
    os.environ["BACKTESTER_LOG"] = "off"
    sp500 = backtester.Dataset.read(sys.argv[1])
    cases = {f"real, {name}": (sp500, settings, {}) for name, settings in KINDS.items()}
    cases["simulated, tilted"] = (None, KINDS["tilted to random sectors"], {})
    cases |= {f"real, {name}": (sp500, KINDS["tilted to random sectors"], book) for name, book in BOOKS.items()}
    runs = [
        (name, case, RUNS * number + run) for number, (name, case) in enumerate(cases.items()) for run in range(RUNS)
    ]
    runs = [run for run in runs if not sys.argv[2:] or run[0].removeprefix("real, ") in sys.argv[2:]]
    table = pd.DataFrame(
        Parallel(-1)(delayed(luck_test)(*case, seed) for _, case, seed in runs), [run[0] for run in runs]
    )
    means = table.groupby(level=0, sort=False).mean()
    means.loc[f"all {len(table)} runs"] = table.mean()
    print(means.round(3).to_string())
    if sys.argv[2:]:
        sys.exit()
    print("planted demo: p =", backtester.run("demo").metrics["luck"]["p_value"])
    searches = pd.DataFrame(Parallel(-1)(delayed(search)(seed) for seed in range(RUNS)))
    print(
        f"Sweeps of 12 trials on {RUNS} markets without a signal, on average:\n{searches.mean().round(3).to_string()}"
    )
