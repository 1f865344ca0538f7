"""Opening the hold-out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from backtester.api.page import Reported
from backtester.api.request import Data, Request, Source
from backtester.backtesting.provenance import Provenance, resolved_config
from backtester.backtesting.session import open_session
from backtester.errors import InputError
from backtester.evaluation.holdout import RevealMetrics, Stretch, predictions
from backtester.logbook.database import project_or_folder
from backtester.logbook.reveals import count_reveal
from backtester.report.reveal import reveal_report, reveal_summary


@dataclass(frozen=True, repr=False, eq=False)
class Reveal(Reported):
    kind = "reveal"

    name: str
    config: str  # resolved, as TOML
    figures: RevealMetrics
    equity: pd.DataFrame  # as equity.csv: date, strategy and baseline, through both periods

    @property
    def simulated(self) -> bool:
        return self.figures.provenance.simulated

    def __repr__(self) -> str:
        return reveal_summary(self.name, self.figures)

    def report(self) -> str:
        return reveal_report(self.name, self.config, self.figures, self.equity)

    def files(self) -> dict[str, Any]:
        return {"equity.csv": self.equity}


def reveal(
    config: Source = "demo",
    data: Data = None,
    *,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cache: bool = True,
    **changes: Any,
) -> Reveal:
    """Run through the years that `holdout` seals, and set them beside the earlier ones. The arguments are `run`'s.

    The earlier figures are those of `run`. The sealed ones count from its last close, with the book then held.
    """
    request = Request.of(config, data, settings, changes)
    checked = request.config()
    if not (holdout := checked.holdout):
        raise InputError("Nothing is sealed, so there is nothing to reveal. Give the config a holdout = YYYY-MM-DD.")
    opened = checked.unsealed()
    with open_session(request.dataset, jobs, cache) as session:
        strategy, last = session.strategy(opened), session.timeline(opened).calendar[-1].date()
        if last < holdout:
            raise InputError(
                f"The run ends on {last}, before holdout = {holdout}, so there is nothing to reveal. "
                f"{'Remove end' if checked.end and checked.end < holdout else 'Add later data'}."
            )
        whole = session.backtest(opened, strategy, with_regimes=False)
        earlier = Stretch.of(session.backtest(checked, session.strategy(checked), with_regimes=False))
    if whole.walk.dates[0] > (eve := earlier.values.index[-1]):
        raise InputError(f"The sealed years cannot be run whole. {' '.join(whole.walk.notes)}")
    sealed = Stretch.of(whole, after=eve)
    predicted, notes = predictions(earlier, sealed), whole.walk.notes
    provenance, resolved = Provenance.of(checked, whole.timeline), resolved_config(checked, strategy)
    reveals, tries_that_saw = count_reveal(checked, provenance.simulated)
    figures = RevealMetrics(
        holdout=holdout,
        earlier=earlier.span,
        sealed=sealed.span,
        too_short=earlier.span.is_too_short or sealed.span.is_too_short,
        **predicted,
        project=project_or_folder(checked.project) if reveals else None,
        reveals=reveals,
        tries_that_saw=tries_that_saw,
        notes=notes,
        provenance=provenance,
    )
    return Reveal(request.name, resolved, figures, Stretch.of(whole).values.reset_index())
