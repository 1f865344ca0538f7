"""Every command and its Python twin, on the demo, the real data and a market ten times its size.

python benchmarks/width.py DATA [demo] [real] [large]
"""

import sys
from pathlib import Path

from timing import Bench, show

SIZES = {"demo": "", "large": "companies=5000, years=20"}

for size in sys.argv[2:] or ["demo", "real", "large"]:
    bench = Bench()
    data = str(Path(sys.argv[1]).resolve()) if size == "real" else "market"
    if size != "real":
        bench.python("-c", f"import backtester; backtester.simulate_market({SIZES[size]}).save('market')")
    bench.python("-c", f"import backtester; backtester.Dataset.read({data!r}).adj_close['2023':].to_csv('closes.csv')")
    start = "2014-01-01" if size == "demo" else "2008-01-01"
    given, keywords = f"--data {data} --set start={start}", f"data={data!r}, start={start!r}"
    jobs = {
        "run, cold": (f"run cluster_forest {given} --out forest", None),
        "run, warm": (f"run cluster_forest {given} --out forest", f"run('cluster_forest', {keywords}).save('forest')"),
        "run momentum, cold": (f"run momentum {given} --out trend", None),
        "run momentum, warm": (f"run momentum {given} --out trend", f"run('momentum', {keywords}).save('trend')"),
        "sweep of 20 portfolios, warm": (
            f"sweep cluster_forest {given} --vary portfolio.top=5..24",
            f"sweep('cluster_forest', {{'portfolio.top': '5..24'}}, {keywords}).save('sweep')",
        ),
        "signal": (f"signal momentum {given}", f"signal('momentum', {keywords}).save('signal')"),
        "rerun": ("rerun forest", "rerun('forest')"),
        "reveal": (
            f"reveal momentum {given} --set holdout=2022-01-01",
            f"reveal('momentum', {keywords}, holdout='2022-01-01').save('reveal')",
        ),
        "log": ("log", "log()"),
        "audit, warm": (f"audit cluster_forest {given}", f"audit('cluster_forest', {keywords})"),
        "picks, warm": (f"picks cluster_forest {given}", f"picks('cluster_forest', {keywords}).save('picks')"),
        "compare": ("compare forest trend", "compare('forest', 'trend').save('both')"),
        "new": ("new idea", None),
        "cache": ("cache", None),
        "check": (f"check {data}", f"check({data!r})"),
        "regimes": (f"regimes {data}", f"regimes({data!r}).save('regimes')"),
        "comovement, two years": ("comovement closes.csv", "comovement('closes.csv').save('groups')"),
    }
    for name, (line, call) in jobs.items():
        show(f"{size}: {name}", bench.backtester(*line.split()))
        if call:
            show("  in Python", bench.python("-c", f"import backtester; backtester.{call}"))
