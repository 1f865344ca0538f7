"""Small markets and strategies that the tests share."""

import functools
import subprocess
import sys

import numpy as np
import pandas as pd

import backtester
from backtester import Dataset, Strategy
from backtester.accounting.costs import CostModel
from backtester.accounting.ledger import Account, Ledger
from backtester.config import Config
from backtester.scoring.timeline import Timeline

FIRST = "2020-03-02"  # a decision day: 62 days after 2019-12-31
SMALL = {"companies": 50, "years": 4}
# The flagship with a forest and a search small enough for a test.
QUICK = {"use": "cluster_forest", "k_range": [3, 4], "train_quarters": 4, "model_settings": {"n_estimators": 8}}


def frame(text, **types):
    """A table from lines of words, the first being the header; `-` is an empty cell."""
    header, *rows = (line.split() for line in text.strip().splitlines())
    table = pd.DataFrame(rows, columns=header).replace("-", None)
    for name in header:
        if name in ("date", "period_end", "filed", "start", "end"):
            table[name] = pd.to_datetime(table[name])
        elif name not in ("ticker", "name", "sector"):
            table[name] = table[name].astype(float)
    return table


def closes(start=FIRST, days=None, **series):
    """Wide prices on weekdays. Each series is padded to `days` with its last value."""
    days = days or max(map(len, series.values()))
    padded = {name: [*values, *[values[-1]] * (days - len(values))] for name, values in series.items()}
    return pd.DataFrame(padded, pd.bdate_range(start, periods=days, name="date"), dtype=float)


def timeline_of(prices, config=None, **tables):
    return Timeline(Dataset.from_frames(prices, **tables), Config(**config or {}))


def snapshot(dataset, date):
    timeline = Timeline(dataset, Config())
    return timeline.schedule.snapshot(timeline.history, pd.Timestamp(date))


def keep_books(timeline, orders, cost_bps=0, borrow_bps=0):
    """Run the ledger from 100 through {day: {ticker: weight}}, without costs unless asked."""
    ledger = Ledger(Account(timeline.valuation, CostModel(cost_bps, borrow_bps), 100), 0)
    for day, weights in orders.items():
        ledger.advance(day)
        ledger.rebalance(pd.Series(weights, dtype=float).reindex(timeline.history.tickers).fillna(0).to_numpy()[None])
    ledger.advance(len(timeline.calendar) - 1)
    return ledger


@functools.cache
def small_market(seed=0, signal=1.0):
    return backtester.simulate_market(seed, signal, **SMALL)


def quick(dataset=None, **options):
    return backtester.backtest({"strategy": QUICK}, dataset or small_market(), **{"jobs": 1} | options)


class Scripted(Strategy):
    """Ranks the words of each decision's line, best first; the last line repeats."""

    lines: list[str]

    def score(self, past):
        number = (past.date.to_period("Q") - pd.Period(FIRST, "Q")).n
        names = self.lines[min(number, len(self.lines) - 1)].split()
        return pd.Series(-np.arange(len(names)), names)


class Noise(Strategy):
    def score(self, past):
        random = np.random.default_rng([self.context.seed, past.date.toordinal()])
        return pd.Series(random.random(len(past.universe)), past.universe)


def play(lines, prices, tables=None, **rule):
    dataset = Dataset.from_frames(prices, **tables or {})
    return backtester.backtest(
        Scripted(lines=lines),
        dataset,
        min_coverage=0,
        portfolio={"capital": 100, "cost_bps": 0, "borrow_bps": 0} | rule,
    )


def command(*arguments, **options):
    line = [sys.executable, "-m", "backtester", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=240, **options)
