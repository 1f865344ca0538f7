"""backtester beside the plain script, whole process, in one run.

python benchmarks/speed.py DATA [run] [sweep] [momentum]
"""

import statistics
import sys
from importlib.util import find_spec
from pathlib import Path

from timing import HERE, Bench, show

DATA = Path(sys.argv[1]).resolve()
FLAGSHIP = ("cluster_forest", "--data", DATA, "--set", "start=2008-01-01")
FAST = ("--set", "fast=true")
bench = Bench()


def run() -> None:
    plain = show("plain script", bench.python(HERE / "plain.py", DATA))
    print(f"  {plain.output}")
    show("plain script, given deciles", bench.python(HERE / "plain.py", DATA, "--deciles"), plain.seconds)
    bench.empty_cache()
    show("run, cold", bench.backtester("run", *FLAGSHIP), plain.seconds)
    show(
        "run, warm, other portfolio settings",
        bench.backtester("run", *FLAGSHIP, "--set", "portfolio.top=20"),
        plain.seconds,
    )
    grid = ("--vary", "portfolio.top=5..24", "--vary", "portfolio.cost_bps=0,5,10,20,50")
    show("sweep of 100 portfolios, warm", bench.backtester("sweep", *FLAGSHIP, *grid))
    show(
        "sweep of 1,000 portfolios, warm",
        bench.backtester("sweep", *FLAGSHIP, "--vary", "portfolio.top=5..204", *grid[2:]),
    )
    if find_spec("sklearnex"):
        bench.empty_cache()
        show("run, cold, fast", bench.backtester("run", *FLAGSHIP, *FAST), plain.seconds)
    bench.empty_cache()
    show("demo, cold", bench.backtester("run", "demo"))
    show("--help", bench.backtester("--help"))


def sweep() -> None:
    loop = sum(
        show(f"plain script, k = {k}", bench.python(HERE / "plain.py", DATA, "--k", k)).seconds for k in range(5, 16)
    )
    print(f"{'the loop':44}{loop:7.1f} s")
    for extra in [(), FAST] if find_spec("sklearnex") else [()]:
        bench.empty_cache()
        show(
            f"sweep of k = 5..15, cold{', fast' * bool(extra)}",
            bench.backtester("sweep", *FLAGSHIP, "--vary", "strategy.k=5..15", *extra),
            loop,
        )


def momentum() -> None:
    """The median of five runs each, which leaves out vectorbt's first compilation."""
    timings = {}
    for tool in ("bt", "vectorbt", "backtester"):
        runs = [bench.python(HERE / "momentum.py", DATA, tool) for _ in range(5)]
        timings[tool] = statistics.median_low(runs)
    finals = [float(timing.output.split()[-1]) for timing in timings.values()]
    if max(finals) / min(finals) - 1 > 1e-6:
        raise SystemExit(f"The final values differ: {finals}")
    for (tool, timing), final in zip(timings.items(), finals, strict=True):
        show(f"momentum in {tool}, to {final:,.2f}", timing, min(timings["bt"], timings["vectorbt"]).seconds)


for name in sys.argv[2:] or ["run", "sweep", "momentum"]:
    {"run": run, "sweep": sweep, "momentum": momentum}[name]()
