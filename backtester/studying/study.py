"""A study, from its subjects to its figures."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from backtester.backtesting.provenance import Provenance
from backtester.backtesting.session import Session
from backtester.backtesting.terms import account_of
from backtester.errors import InputError
from backtester.evaluation.inference import Estimate
from backtester.evaluation.notes import holdout_notes
from backtester.evaluation.panel import Panel, rank_correlations
from backtester.evaluation.performance import DAYS_IN_YEAR
from backtester.evaluation.signal import quantile_means
from backtester.evaluation.tilts import main_tilt, trait_correlations
from backtester.scoring.regimes import walk_regimes
from backtester.studying import breakdown, known
from backtester.studying.books import QUANTILES
from backtester.studying.choices import choices
from backtester.studying.family import SIGNIFICANT, adjusted, finding, is_too_short
from backtester.studying.figures import Beyond, Detail, SignalFigures, StudyMetrics
from backtester.studying.spreads import Spreads, quantile_returns
from backtester.studying.subjects import Scored, Subject, require_one_setting, walk_subjects

DETAILED = 3  # of the leading signals


@dataclass(frozen=True)
class Findings:
    metrics: StudyMetrics
    ic: pd.DataFrame  # date, signal, rank_ic, specific_ic
    spreads: pd.DataFrame  # date, signal, equal, market_cap


class Study:
    """Each of `subjects` is judged beyond all of `others`, or with `nearest`, beyond the few that are most like it."""

    def __init__(self, session: Session, subjects: Sequence[Subject], others: Sequence[Subject], nearest: bool) -> None:
        require_one_setting(subjects)
        self._config, self._workers = subjects[0].config, session.workers
        self._timeline = session.timeline(self._config)
        self._account = account_of(self._config.portfolio, self._timeline)
        walks, self._skipped = walk_subjects(subjects, self._timeline, self._workers)
        if not walks:
            raise InputError(f"The data support none of the signals. {next(iter(self._skipped.values()))}")
        dates = sorted(
            {decision.date for walk in walks.values() for decision in walk.decisions if len(decision.scores)}
        )
        self._panel = panel = Panel(self._timeline, self._timeline.decisions[self._timeline.decisions >= dates[0]])
        if np.isnan(panel.returns).all():
            raise InputError("Too little history: an IC needs two decisions. Give more data, or an earlier start.")

        scored = [Scored(subject, walk, panel) for subject, walk in walks.items()]
        self._ics = {each: breakdown.ics_of(panel, each.scores, panel.returns) for each in scored}
        self._rank = {each: Estimate.of(ics["rank_ic"]) for each, ics in self._ics.items()}
        self._signals = sorted(scored, key=lambda each: -np.nan_to_num(self._rank[each].t, nan=-np.inf))
        others = [each for each in others if not (nearest and each.name in self._skipped)]
        self._known = (known.nearest if nearest else known.named)(self._signals, others, panel, self._workers)
        self._all = list(dict.fromkeys([*self._signals, *(each for near in self._known.values() for each in near)]))
        self._alike = pd.DataFrame(known.correlations([each.scores for each in self._all]), self._all, self._all)
        self._spreads = Spreads(self._all, panel, self._account)
        self._notes = [note for each in self._signals for note in each.walk.notes]
        if nearest and not any(self._known.values()):
            self._notes.append("The data support no other signal of the library, so there is none to look beyond.")

    def findings(self) -> Findings:
        signals = {each.subject.name: each for each in self._signals}
        p_values = adjusted([self._rank[each].p_value for each in self._signals])
        figures = {name: self._figures(each, p) for (name, each), p in zip(signals.items(), p_values, strict=True)}
        metrics = StudyMetrics(
            rebalance=self._config.rebalance,
            start=min(each.start for each in figures.values()),
            end=max(each.end for each in figures.values()),
            signals=figures,
            correlations={a: {b: self._alike.at[signals[a], signals[b]] for b in signals} for a in signals},
            discoveries=[
                name
                for name, each in figures.items()
                if each.adjusted_p_value < SIGNIFICANT
                and not is_too_short(_years(each.start, each.end), each.decisions)
            ],
            skipped=self._skipped,
            notes=[*holdout_notes(self._config), *dict.fromkeys(self._notes)],
            provenance=Provenance.of(self._config, self._timeline),
        )
        ics = {name: self._ics[each].dropna(how="all") for name, each in signals.items()}
        return Findings(
            metrics, _long(ics), _long({name: self._spreads.values(each) for name, each in signals.items()})
        )

    def _figures(self, signal: Scored, adjusted_p: float) -> SignalFigures:
        panel, scores, ics, rank = self._panel, signal.scores, self._ics[signal], self._rank[signal]
        dates, whole = panel.dates[signal.active], breakdown.summary(ics)
        last_fill = self._timeline.schedule.periods[dates[-1]].next_fill
        start, end = dates[0].date(), self._timeline.calendar[last_fill or -1].date()
        specific, real = Estimate.of(ics["specific_ic"]), not self._timeline.dataset.simulated
        members = [self._timeline.cross_section(date).tradable.sum() for date in dates]
        beyond = self._beyond(signal, self._known[signal]) if self._known[signal] else None
        is_tilt = adjusted_p < SIGNIFICANT and not specific.passes
        tilt = main_tilt(panel, scores, trait_correlations(panel, scores)) if is_tilt else None
        return SignalFigures(
            **dict(whole),
            statement=finding(rank, specific, adjusted_p, _years(start, end), whole.decisions, real, tilt, beyond),
            start=start,
            end=end,
            rank_ic_interval=rank.interval,
            detectable_ic=rank.detectable,
            p_value=rank.p_value,
            adjusted_p_value=adjusted_p,
            coverage=np.mean((~np.isnan(scores[signal.active])).sum(axis=1) / members),
            persistence=Estimate.of(rank_correlations(scores[1:], scores[:-1])).mean,
            quantile_means=_quantile_means(scores, panel.returns),
            spreads=self._spreads.figures(signal),
            beyond=beyond,
            detail=self._detail(signal) if signal in self._signals[:DETAILED] else None,
        )

    def _beyond(self, signal: Scored, others: list[Scored]) -> Beyond:
        ic = Estimate.of(self._panel.specific_ics(signal.scores, self._panel.returns, [each.scores for each in others]))
        alpha, alpha_t = self._spreads.alpha_beyond(signal, others)
        correlations = {other.subject.name: self._alike.at[signal, other] for other in others}
        return Beyond(correlations=correlations, ic=ic.mean, ic_t=ic.t, alpha=alpha, alpha_t=alpha_t)

    def _detail(self, signal: Scored) -> Detail:
        return Detail(
            by_horizon=breakdown.by_horizon(self._panel, signal.scores),
            by_sector=breakdown.by_sector(self._panel, signal.scores),
            by_size=breakdown.by_size(self._panel, signal.scores),
            by_year=breakdown.by_year(self._ics[signal]),
            by_regime=breakdown.by_regime(self._ics[signal], self._regimes),
            quantiles=quantile_returns(signal, self._account),
            choices=choices(signal, self._account),
        )

    @cached_property
    def _regimes(self) -> pd.Series | None:
        context = self._signals[0].subject.strategy.context
        return walk_regimes(self._timeline, self._panel.dates, context, self._workers)


def _years(start: datetime.date, end: datetime.date) -> float:
    return (end - start).days / DAYS_IN_YEAR


def _quantile_means(scores: np.ndarray, returns: np.ndarray) -> list[float]:
    rows = zip(scores, returns, ~np.isnan(scores + returns), strict=True)
    means = [quantile_means(score[both], gain[both], QUANTILES) for score, gain, both in rows if both.sum() >= 3]
    return np.mean(means, axis=0).tolist() if means else []


def _long(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["signal", "date"]).swaplevel().reset_index()
