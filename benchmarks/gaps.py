"""What do the gaps of the fails-to-deliver files do to a backtest? They occur only in companies that later die.

Real patterns of gaps are laid over the reference prices of every company that the SEC no longer lists, from the day
on which the WIKI table ends.

python benchmarks/gaps.py DATA RECORDINGS
"""

import gzip
import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import backtester

WIKI_ENDS = pd.Timestamp("2018-03-27")
RECORDED = slice("2019-02-01", "2021-05-15")  # the longest run of recorded files


def gap_patterns(folder: Path, closes: pd.DataFrame) -> np.ndarray:
    """Days x dead companies: whether the files have a price."""
    files = [*folder.glob("trimmed/*.gz"), *folder.glob("whole/*.txt")]
    rows = pd.concat(pd.read_csv(file, sep="|", encoding="latin-1", dtype=str, on_bad_lines="skip") for file in files)
    rows = rows[rows["SYMBOL"].isin(closes.columns) & pd.to_numeric(rows["PRICE"], errors="coerce").notna()]
    settled = pd.to_datetime(rows["SETTLEMENT DATE"], format="%Y%m%d")
    seen = pd.crosstab(closes.index[closes.index.searchsorted(settled) - 1], rows["SYMBOL"].to_numpy()) > 0
    alive = closes[RECORDED].dropna(axis=1)
    return seen.reindex(alive.index, fill_value=False)[seen.columns.intersection(alive.columns)].to_numpy()


def with_gaps(dataset: backtester.Dataset, recordings: Path) -> backtester.Dataset:
    listed = json.loads(gzip.decompress((recordings / "edgar" / "company_tickers.json.gz").read_bytes()))
    living = dataset.companies["cik"].isin({str(company["cik_str"]) for company in listed.values()})
    closes = dataset.adj_close
    dead = closes.columns.difference(dataset.companies["ticker"][living])
    patterns, later = gap_patterns(recordings / "ftd", closes[dead]), closes.index[closes.index > WIKI_ENDS]
    print(f"{closes.loc[later, dead].notna().any().sum()} companies keep {patterns.mean():.0%} of their days")
    repeated = patterns[np.arange(len(later)) % len(patterns)][:, np.arange(len(dead)) % patterns.shape[1]]
    kept = pd.DataFrame(repeated, later, dead).reindex(closes.index, columns=closes.columns, fill_value=True)
    return replace(dataset, adj_close=closes.where(kept), raw_close=dataset.raw_close.where(kept))


if __name__ == "__main__":
    os.environ["BACKTESTER_LOG"] = "off"
    full = backtester.Dataset.read(sys.argv[1])
    datasets = {"full": full, "gaps": with_gaps(full, Path(sys.argv[2]))}
    rows = {}
    for name, seeds in {"momentum": 1, "low_volatility": 1, "cluster_forest": 3}.items():
        for kind, dataset in datasets.items():
            runs = [backtester.run(name, dataset, start=WIKI_ENDS.date(), seed=seed).figures for seed in range(seeds)]
            figures = [
                [run.strategy.cagr, run.strategy.sharpe, run.signal.rank_ic, run.equal_weight.cagr] for run in runs
            ]
            rows[name, kind] = [*np.mean(figures, axis=0), np.ptp(figures, axis=0)[0]]
    columns = ["cagr", "sharpe", "rank_ic", "equal_weight", "cagr range over seeds"]
    print(pd.DataFrame.from_dict(rows, orient="index", columns=columns).round(4).to_string())
