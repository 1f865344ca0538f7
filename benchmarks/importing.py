"""How long a CRSP-sized file takes to import, and in how much memory: python benchmarks/importing.py [COMPANIES]

The rows are invented: each company trades for 3,125 of 6,300 days, so 8,000 companies make 25 million rows.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from timing import Bench, show

DAYS, LIFE = 6_300, 3_125
CALENDAR = pd.bdate_range("2000-01-03", periods=DAYS).strftime("%Y%m%d").to_numpy(int)


def company(number: int) -> pa.Table:
    """In the legacy layout, with a split, some quote midpoints and a delisting."""
    random, day = np.random.default_rng(number), np.arange(LIFE)
    first = np.clip(random.integers(-500, DAYS - LIFE + 500), 0, DAYS - LIFE)
    returns = random.normal(0.0003, 0.02, LIFE).round(6)
    factor = np.where(day < LIFE // 2, 2, 1)
    prices = (30 * np.cumprod(1 + returns) * factor).round(4) * np.where(random.random(LIFE) < 0.05, -1, 1)
    return pa.table(
        {
            "PERMNO": pa.repeat(10_000 + number, LIFE),
            "date": CALENDAR[first : first + LIFE],
            "SHRCD": pa.repeat(11, LIFE),
            "EXCHCD": pa.repeat(1, LIFE),
            "TICKER": pa.repeat(f"T{number}", LIFE),
            "COMNAM": pa.repeat(f"INVENTED COMPANY {number} INC", LIFE),
            "DLSTCD": pa.array(np.full(LIFE, 233), mask=day < LIFE - 1),
            "DLRET": pa.array(np.full(LIFE, 0.01), mask=day < LIFE - 1),
            "PRC": prices,
            "VOL": random.integers(0, 10**6, LIFE),
            "RET": pa.concat_arrays([pa.array(["C"]), pa.array(returns[1:]).cast(pa.string())]),
            "SHROUT": 100_000 // factor,
            "CFACPR": factor,
            "CFACSHR": factor,
        }
    )


def write(path: Path, companies: int) -> None:
    with csv.CSVWriter(path, company(0).schema, write_options=csv.WriteOptions(quoting_style="none")) as file:
        for number in range(companies):
            file.write(company(number))


if __name__ == "__main__":
    companies, bench = int(sys.argv[1]) if sys.argv[1:] else 8_000, Bench()
    write(path := bench.folder / "dsf.csv", companies)
    name = f"{companies * LIFE:,} rows, {path.stat().st_size / 1e9:.1f} GB"
    timing = show(name, bench.backtester("import", "wrds", path, "--out", "crsp"))
    print(f"{os.times().children_user + os.times().children_system:.0f} CPU seconds\n{timing.output}")
