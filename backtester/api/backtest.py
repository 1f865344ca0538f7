"""One backtest, without its evaluation."""

from collections.abc import Mapping
from typing import Any

from backtester.api.request import Data, Request, Source
from backtester.backtesting.backtest import Backtest
from backtester.backtesting.session import open_session


def backtest(
    config: Source = "demo",
    data: Data = None,
    *,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cache: bool = True,
    **changes: Any,
) -> Backtest:
    """As `run`, without evaluation or report: only `equity`, `holdings`, `trades` and `scores`."""
    request = Request.of(config, data, settings, changes)
    checked = request.config()
    with open_session(request.dataset, jobs, cache) as session:
        return session.backtest(checked, session.strategy(checked), with_regimes=checked.overlay is not None)
