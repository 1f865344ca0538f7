"""The report and the terminal summary of a study of signals."""

import pandas as pd

from backtester.evaluation.statement import Statement
from backtester.report import signal_charts
from backtester.report.formats import number, paragraph, percent, text_table
from backtester.report.opening import opening, summary
from backtester.report.pages import render
from backtester.report.signal_charts import WEIGHTINGS
from backtester.studying.figures import SignalFigures, StudyMetrics


def study_summary(metrics: StudyMetrics) -> str:
    title = f"{_title(metrics)} on {metrics.provenance.data}, {metrics.rebalance}, {metrics.start} to {metrics.end}"
    parts = [text_table(_ranking(metrics))]
    if len(metrics.signals) == 1:
        (figures,) = metrics.signals.values()
        parts += [text_table(_spreads(figures))] * bool(figures.spreads)
        parts += map(paragraph, filter(None, [_beyond(figures), _choices(figures)]))
    if metrics.skipped:
        parts.append(paragraph(f"Skipped, since the data cannot support them: {', '.join(metrics.skipped)}."))
    return summary(title, _opening(metrics), parts, metrics.provenance.simulated)


def study_report(metrics: StudyMetrics, ic: pd.DataFrame, spreads: pd.DataFrame, configs: dict[str, str]) -> str:
    sections = {
        name: {
            "spreads": _spreads(figures),
            "beyond": _beyond(figures),
            "choices": _choices(figures),
            "charts": signal_charts.of_signal(figures.detail, _rows_of(name, ic), _rows_of(name, spreads)),
        }
        for name, figures in metrics.signals.items()
        if figures.detail
    }
    return render(
        "signal.html",
        heading=_title(metrics),
        m=metrics,
        simulated=metrics.provenance.simulated,
        statement=_opening(metrics),
        ranking=_ranking(metrics),
        sections=sections,
        weightings=WEIGHTINGS,
        correlations=signal_charts.correlations(metrics.correlations) if len(metrics.signals) > 1 else None,
        config="\n".join(f"# {name}\n{config}" for name, config in configs.items()),
    )


def _rows_of(name: str, table: pd.DataFrame) -> pd.DataFrame:
    return table[table["signal"] == name].drop(columns="signal").set_index("date")


def _title(metrics: StudyMetrics) -> str:
    return f"Study of {next(iter(metrics.signals)) if len(metrics.signals) == 1 else f'{len(metrics.signals)} signals'}"


def _opening(metrics: StudyMetrics) -> Statement:
    return opening(_verdict(metrics), metrics.notes, metrics.search)


def _verdict(metrics: StudyMetrics) -> Statement:
    signals, found = metrics.signals, metrics.discoveries
    leader = next(iter(signals))
    if len(signals) == 1:
        return signals[leader].statement
    headline = f"The rank IC differs from zero for {len(found)}" if found else "No signal is a discovery"
    return Statement(
        headline=headline,
        sentence=f"This allows for the {len(signals)} signals tried." + f" The leader is {leader}." * (not found),
        evidence=[f"{name}: {signals[name].finding}" for name in found or [leader]],
    )


def _ranking(metrics: StudyMetrics) -> pd.DataFrame:
    columns = ["Signal", "Adjusted p", "Rank IC", "t", "Specific IC", "t", "Detectable", "Coverage", "Persistence"]
    rows = [
        [
            name,
            number(each.adjusted_p_value, ".3f"),
            *(number(each.rank_ic, ".3f"), number(each.rank_ic_t, ".1f")),
            *(number(each.specific_ic, ".3f"), number(each.specific_ic_t, ".1f")),
            number(each.detectable_ic, ".3f"),
            *(percent(each.coverage, ".0"), number(each.persistence)),
        ]
        for name, each in metrics.signals.items()
    ]
    return pd.DataFrame(rows, columns=columns)


def _spreads(figures: SignalFigures) -> pd.DataFrame:
    rows = [
        [
            f"{WEIGHTINGS[weighting]}, {costs} costs",
            *(percent(each.cagr), number(each.sharpe), number(each.t, ".1f")),
            *(percent(each.alpha), number(each.alpha_t, ".1f"), percent(spread.turnover, ".0")),
        ]
        for weighting, spread in figures.spreads.items()
        for costs, each in (("before", spread.before_costs), ("after", spread.after_costs))
    ]
    return pd.DataFrame(rows, columns=["Top fifth less bottom", "CAGR", "Sharpe", "t", "Alpha", "t", "Turnover"])


def _beyond(figures: SignalFigures) -> str:
    if not (left := figures.beyond):
        return ""
    known = ", ".join(f"{name} (correlation {number(value)})" for name, value in left.correlations.items())
    if pd.isna(left.ic_t):  # at one decision at most
        return f"Beyond {known} and its tilts, nothing of the score is left."
    return (
        f"Beyond {known}: specific IC {number(left.ic, '.3f')} (t = {number(left.ic_t, '.1f')}), and spread alpha "
        f"{percent(left.alpha)} a year (t = {number(left.alpha_t, '.1f')})."
    )


def _choices(figures: SignalFigures) -> str:
    if not (figures.detail and (ts := [each.t for each in figures.detail.choices])):
        return ""
    return (
        f"Over {len(ts)} ways to build the spread, its t runs from {number(min(ts), '.1f')} to "
        f"{number(max(ts), '.1f')}, and is above 2 in {sum(t > 2 for t in ts) or 'none'}."
    )
