"""One backtest, evaluated."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from backtester.api.request import Data, Request, Source
from backtester.api.result import Result
from backtester.backtesting.provenance import resolved_config
from backtester.backtesting.session import open_session
from backtester.config import Config
from backtester.evaluation.metrics import evaluate
from backtester.logbook.tries import Try, record
from backtester.report.details import RunDetails
from backtester.scoring.source import source_of


def run(
    config: Source = "demo",
    data: Data = None,
    *,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cache: bool = True,
    **changes: Any,
) -> Result:
    """Backtest a strategy and evaluate it.

    config: a config's path, a built-in's name, a mapping of settings, a `Strategy`, or a table of scores.
    data: "demo", a dataset's folder, or a `Dataset`; it replaces the config's.
    settings: changes to the config under dotted keys, as in `{"portfolio.top": 20}`.
    jobs: worker processes; by default every core, once there is enough to do.
    changes: the same as keywords, as in `start="2008-01-01"` or `portfolio={"top": 20}`.
    """
    request = Request.of(config, data, settings, changes)
    checked = request.config()
    result = result_of(request, checked, jobs, cache)
    figures = result.figures
    tried = Try(
        kind="run",
        name=result.name,
        config=result.config,
        source=result.source,
        provenance=figures.provenance,
        start=figures.start,
        end=figures.end,
        ics=result.decisions.set_index("date")["rank_ic"],
        cagr=figures.strategy.cagr,
        sharpe=figures.strategy.sharpe,
    )
    standing = record([tried], checked.project, figures.verdict.skill)
    return replace(result, figures=figures.model_copy(update={"search": standing}))


def result_of(request: Request, checked: Config, jobs: int | None, cache: bool) -> Result:
    with open_session(request.dataset, jobs, cache) as session:
        strategy = session.strategy(checked)
        source = source_of(strategy)
        done = session.backtest(checked, strategy)
    evaluation = evaluate(done)
    provenance = evaluation.metrics.provenance.with_source(source)
    return Result(
        name=request.name,
        config=resolved_config(checked, strategy),
        figures=evaluation.metrics.model_copy(update={"provenance": provenance}),
        equity=done.equity,
        holdings=done.holdings,
        trades=done.trades,
        scores=done.scores,
        decisions=evaluation.decisions,
        contributions=evaluation.contributions,
        details=RunDetails.of(done, evaluation),
        source=source,
        dataset=done.timeline.dataset,
    )
