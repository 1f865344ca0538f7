"""The page of a project's search: every try in order, and the best of them."""

import numpy as np
import pandas as pd

from backtester.report import marks
from backtester.report.canvas import PALETTE, Axis, Chart
from backtester.report.pages import render

TABLE_ROWS = 200
CROWD = 500  # more dots than this are drawn smaller
KIND_COLOURS = {"run": PALETTE[0], "sweep": PALETTE[2], "signal": PALETTE[4]}


def log_report(project: str, tries: pd.DataFrame) -> str:
    """`tries` are one project's rows of the log, in any order. The best have the highest t of their rank IC."""
    tries = tries.sort_values("number").astype(dict.fromkeys(["rank_ic_t", "sharpe"], float))
    best = tries.sort_values("rank_ic_t", ascending=False, kind="stable").head(TABLE_ROWS)
    return render(
        "log.html",
        project=project,
        count=len(tries),
        first=tries["time"].min(),
        last=tries["time"].max(),
        t_chart=_by_try(tries, "rank_ic_t"),
        sharpe_chart=_by_try(tries, "sharpe"),
        rows=best.to_dict("records"),
    )


def _by_try(tries: pd.DataFrame, figure: str) -> Chart | None:
    known = tries.dropna(subset=figure)
    if known.empty:
        return None
    width = 3 if len(known) > CROWD else 7
    dots = [
        marks.points(each["number"], each[figure], KIND_COLOURS[kind], kind.capitalize(), width, opacity=0.75)
        for kind, each in known.groupby("kind")
    ]
    records = known[~known[figure].cummax().duplicated()]
    steps = np.r_[records["number"].repeat(2)[1:], tries["number"].max()], records[figure].repeat(2)
    best = marks.line(*steps, PALETTE[1], "Best so far", width=1.6)
    return Chart([marks.rule("y", 0), *dots, best], Axis("whole", "Try"))
