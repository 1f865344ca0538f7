"""`backtester signal` beside alphalens-reloaded's full tear sheet, as whole processes.

python benchmarks/signals.py DATA [--large]
"""

import argparse
from pathlib import Path

from timing import HERE, Bench, show

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--large", action="store_true", help="also time a simulated market at ten times the size")
    arguments = parser.parse_args()
    bench, momentum = Bench(), ("signal", "momentum", "--beyond", "value")

    theirs = show("alphalens, momentum by sector", bench.python(HERE / "tear_sheet.py", arguments.data)).seconds
    show("momentum beyond value, empty cache", bench.backtester(*momentum, "--data", arguments.data), theirs)
    show("the same again", bench.backtester(*momentum, "--data", arguments.data), theirs)
    bench.empty_cache()
    show("the library, empty cache", bench.backtester("signal", "library", "--data", arguments.data), theirs)
    for companies in (500, 5000) if arguments.large else ():
        bench.empty_cache()
        market = ("--data", "demo", "--set", f"demo.companies={companies}", "--set", "demo.years=20")
        show(f"momentum beyond value, {companies} companies", bench.backtester(*momentum, *market))
