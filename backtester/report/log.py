"""The page of a project's search: every try in order, and the best of them."""

import pandas as pd

from backtester.report.canvas import PALETTE, Chart, as_whole_numbers, canvas
from backtester.report.pages import render

TABLE_ROWS = 200
MOST_SHAPES = 500  # more dots than this are drawn as one picture, which keeps the page small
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
    crowded = len(known) > MOST_SHAPES
    with canvas(wide=True, bottom=0.65) as (chart, axes):
        for kind, each in known.groupby("kind"):
            colour = chart.legend[kind.capitalize()] = KIND_COLOURS[kind]
            size, alpha = (4, 0.4) if crowded else (18, 0.8)
            axes.scatter(each["number"], each[figure], size, colour, alpha=alpha, linewidths=0, rasterized=crowded)
        axes.step(known["number"], known[figure].cummax(), where="post", color=PALETTE[1])
        chart.legend["Best so far"] = PALETTE[1]
        axes.update_datalim([(tries["number"].min(), 0), (tries["number"].max(), 0)])
        axes.autoscale_view()
        axes.set_xlabel("Try")
        as_whole_numbers(axes.xaxis)
    return chart
