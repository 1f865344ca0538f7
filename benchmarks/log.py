"""What a long log adds to a run: python benchmarks/log.py"""

import os
import tempfile
import time
from dataclasses import replace

import numpy as np
import pandas as pd

import backtester
from backtester.logbook.tries import Try, record

ENTRIES = 10_000

if __name__ == "__main__":
    result = backtester.run("momentum", "demo")
    provenance = result.figures.provenance.model_copy(update={"simulated": False})
    dates, rng = pd.date_range("2000", periods=300, freq="MS"), np.random.default_rng(0)
    first = Try("run", "idea", "", result.source, provenance, dates[0].date(), dates[-1].date(), pd.Series())
    tries = [
        replace(first, config=f"{result.config}# {n}", ics=pd.Series(rng.normal(0, 0.1, len(dates)), dates))
        for n in range(ENTRIES + 5)
    ]
    with tempfile.TemporaryDirectory() as os.environ["BACKTESTER_LOG"]:
        record(tries[:ENTRIES], "benchmark")
        for each in tries[ENTRIES:]:
            started = time.perf_counter()
            standing = record([each], "benchmark")
            print(f"{time.perf_counter() - started:.3f} s  {standing.text}")
