"""Time to parse a company's EDGAR facts, and peak memory against the number of companies.

    python benchmarks/edgar.py FOLDER [--companies 24 96 384] [--jobs 2]

FOLDER holds whole companyfacts files (.json or .json.gz), which are repeated to make up each number.
"""

import argparse
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

import psutil
from joblib.externals.loky import get_reusable_executor

from backtester.sources.edgar.company_facts import FactsFile, read_companies


def resident_megabytes() -> float:
    """Of this process and its workers together."""
    total, parent = 0, psutil.Process()
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def measure(paths: list[Path], companies: int, jobs: int) -> tuple[float, float]:
    """Seconds a company, the workers' start included, and peak megabytes."""
    samples, done = [resident_megabytes()], threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            samples.append(resident_megabytes())

    threading.Thread(target=watch, daemon=True).start()
    started = time.perf_counter()
    for _ in read_companies(([FactsFile(path)] for path in islice(cycle(paths), companies)), jobs):
        pass
    done.set()
    seconds = time.perf_counter() - started
    get_reusable_executor().shutdown()  # idle workers would keep this process alive for minutes
    return seconds / companies, max(samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--companies", type=int, nargs="+", default=[24, 96, 384])
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    if not (paths := sorted(options.folder.glob("*.json*"))):
        parser.error(f"{options.folder} holds no .json or .json.gz file")

    print("| Companies | Processes | Seconds a company | Peak MB, all processes |\n|---|---|---|---|")
    for companies, jobs in [(len(paths), 1), *((number, options.jobs) for number in options.companies)]:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # so that no run inherits a peak
            seconds, megabytes = fresh.submit(measure, paths, companies, jobs).result()
        print(f"| {companies} | {jobs} | {seconds:.3f} | {megabytes:.0f} |")


if __name__ == "__main__":
    main()
