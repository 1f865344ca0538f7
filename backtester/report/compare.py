"""The report and the terminal summary of runs side by side."""

import pandas as pd

from backtester.evaluation.comparison import ComparisonMetrics
from backtester.report import charts
from backtester.report.formats import headline_figures, label, number, paragraph, text_table
from backtester.report.pages import render


def comparison_summary(table: pd.DataFrame, metrics: ComparisonMetrics) -> str:
    rows = [
        {
            "": label(row["run"], metrics.benchmark_name),
            **headline_figures(row),
            "Rank IC": number(row["rank_ic"], ".3f"),
            "Whole run": row["verdict_on_whole_run"],
        }
        for row in table.to_dict("records")
    ]
    title = f"Over the dates in common, {metrics.start} to {metrics.end}"
    return "\n\n".join([title, *map(paragraph, metrics.alarms), text_table(pd.DataFrame(rows)), *_cautions(metrics)])


def comparison_report(table: pd.DataFrame, equity: pd.DataFrame, metrics: ComparisonMetrics) -> str:
    values = equity.set_index("date")
    return render(
        "compare.html",
        m=metrics,
        simulated=metrics.simulated,
        rows=table.fillna({"verdict_on_whole_run": ""}).to_dict("records"),
        cautions=_cautions(metrics),
        growth=charts.growth(values, benchmark_name=metrics.benchmark_name),
        drawdown=charts.drawdowns(values, metrics.benchmark_name),
    )


def _cautions(metrics: ComparisonMetrics) -> list[str]:
    cautions = ["The best of several runs is partly the luckiest: `backtester sweep` prices a search."]
    cautions.append(f"The baselines are those of {next(iter(metrics.runs))}, on its schedule and universe.")
    if not metrics.same_data:
        cautions.append("These runs were made on different data.")
    if metrics.simulated:
        cautions.append("The data are simulated.")
    return cautions
