"""backtester beside the plain script, whole process, in one run.

python benchmarks/speed.py DATA [run] [sweep] [momentum] [monthly]
"""

import statistics
import sys
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
from timing import HERE, Bench, Timing, show

DATA = Path(sys.argv[1]).resolve()
FLAGSHIP = ("cluster_forest", "--data", DATA, "--set", "start=2008-01-01")
FAST = ("--set", "fast=true")
bench = Bench()


def run() -> None:
    """The median of three rounds. Each has every job in it, since a machine's speed drifts."""
    rounds = [dict(one_round()) for _ in range(3)]
    medians = {name: statistics.median_low(each[name] for each in rounds) for name in rounds[0]}
    plain = medians["plain script"]
    print(plain.output)
    for name, timing in medians.items():
        show(name, timing, plain.seconds if name.startswith(("plain", "run")) else None)
        print("  of", *(f"{each[name].seconds:.2f}" for each in rounds))


def one_round() -> Iterator[tuple[str, Timing]]:
    yield "plain script, given deciles", bench.python(HERE / "plain.py", DATA, "--deciles")
    yield "plain script", bench.python(HERE / "plain.py", DATA)
    bench.empty_cache()
    yield "run, cold", bench.backtester("run", *FLAGSHIP)
    yield "run, warm, other portfolio settings", bench.backtester("run", *FLAGSHIP, "--set", "portfolio.top=20")
    for tops in (20, 200):
        grid = ("--vary", f"portfolio.top=1..{tops}", "--vary", "portfolio.cost_bps=0,5,10,20,50")
        yield f"sweep of {5 * tops:,} portfolios, warm", bench.backtester("sweep", *FLAGSHIP, *grid)
    if find_spec("sklearnex"):
        bench.empty_cache()
        yield "run, cold, fast", bench.backtester("run", *FLAGSHIP, *FAST)
    bench.empty_cache()
    yield "demo, cold", bench.backtester("run", "demo")
    yield "--help", bench.backtester("--help")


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
    timings, data = {}, without_gaps()
    for tool in ("bt", "vectorbt", "backtester"):
        runs = []
        for _ in range(5):
            bench.empty_cache()
            runs.append(bench.python(HERE / "momentum.py", data, tool))
        timings[tool] = statistics.median_low(runs)
    timings["backtester, cached"] = statistics.median_low(bench.python(HERE / "momentum.py", data, tool) for _ in runs)
    finals = [float(timing.output.split()[-1]) for timing in timings.values()]
    if max(finals) / min(finals) - 1 > 1e-6:
        raise SystemExit(f"The final values differ: {finals}")
    for (tool, timing), final in zip(timings.items(), finals, strict=True):
        show(f"momentum in {tool}, to {final:,.2f}", timing, min(timings["bt"], timings["vectorbt"]).seconds)


def without_gaps() -> Path:
    """The data with a price on every day on which a member could be traded: the tools differ on orders without one."""
    import backtester

    dataset = backtester.Dataset.read(DATA)
    closes, spells = dataset.adj_close, dataset.membership
    last_needed = spells["end"].fillna(closes.index[-1]).groupby(spells["ticker"]).max() + pd.Timedelta(days=45)
    needed = closes.index.to_numpy()[:, None] <= last_needed.reindex(closes.columns).to_numpy()
    filled = replace(dataset, adj_close=closes.ffill().where(needed, closes), delistings=dataset.delistings[:0])
    return filled.save(bench.folder / "without-gaps")


def monthly() -> None:
    """Whole runs on an empty cache, with the luck test and the report: monthly over quarterly."""
    long_short = ("--set", "portfolio.top=20%", "--set", "portfolio.bottom=20%")
    momentum = ("momentum", *FLAGSHIP[1:])
    jobs = {"momentum": (momentum, 3), "long-short": ((*momentum, *long_short), 3), "flagship": (FLAGSHIP, 1)}
    for name, (arguments, rounds) in jobs.items():
        timings: dict[str, list[Timing]] = {"quarterly": [], "monthly": []}
        for rebalance in [*timings] * rounds:
            bench.empty_cache()
            timings[rebalance].append(bench.backtester("run", *arguments, "--set", f"rebalance={rebalance}"))
        quarterly, by_month = map(statistics.median_low, timings.values())
        print(
            f"{name:20}{quarterly.seconds:6.1f} s{by_month.seconds:6.1f} s{by_month.seconds / quarterly.seconds:6.2f}x"
        )


for name in sys.argv[2:] or ["run", "sweep", "momentum", "monthly"]:
    {"run": run, "sweep": sweep, "momentum": momentum, "monthly": monthly}[name]()
