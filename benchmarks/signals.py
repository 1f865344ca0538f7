"""`backtester signal` beside alphalens-reloaded's full tear sheet, as whole processes.

python benchmarks/signals.py DATA [--large]
"""

import argparse
import statistics
from pathlib import Path

from timing import HERE, Bench, show

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--large", action="store_true", help="also time a simulated market at ten times the size")
    arguments = parser.parse_args()
    bench, momentum = Bench(), ("signal", "momentum", "--beyond", "value")

    rounds = []
    for _ in range(3):
        bench.empty_cache()
        ours = [bench.backtester(*momentum, "--data", arguments.data) for _ in range(2)]
        rounds.append([bench.python(HERE / "tear_sheet.py", arguments.data), *ours])
    alphalens, cold, warm = map(statistics.median_low, zip(*rounds, strict=True))
    theirs = show("alphalens, momentum by sector", alphalens).seconds
    show("momentum beyond value, empty cache", cold, theirs)
    show("the same again", warm, theirs)
    bench.empty_cache()
    show("the library, empty cache", bench.backtester("signal", "library", "--data", arguments.data), theirs)
    for companies in (500, 5000) if arguments.large else ():
        bench.empty_cache()
        market = ("--data", "demo", "--set", f"demo.companies={companies}", "--set", "demo.years=20")
        show(f"momentum beyond value, {companies} companies", bench.backtester(*momentum, *market))
