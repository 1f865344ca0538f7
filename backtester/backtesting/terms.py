"""What a book is traded on: a policy and an account from the config's `[portfolio]`, and rankings from scores."""

import math

import numpy as np

from backtester.accounting.costs import CostModel, Impact
from backtester.accounting.ledger import Account
from backtester.backtesting.optimisers import load_optimiser
from backtester.config import Portfolio
from backtester.data.history import History
from backtester.errors import InputError
from backtester.portfolio import weighting
from backtester.portfolio.optimiser import Optimised
from backtester.portfolio.policy import Policy
from backtester.portfolio.ranking import Ranking
from backtester.portfolio.selection import Selection, Share
from backtester.scoring.decision import Decision
from backtester.scoring.timeline import Timeline


def policy_of(settings: Portfolio, timeline: Timeline) -> Policy:
    """Raises, with the remedy, if the data cannot support it."""
    _refuse_unsupported(settings, timeline.history)
    (long, short), exit_fraction = settings.sizes, settings.exit_fraction
    if exit_fraction is None:
        exit_fraction = 1 / 3 if isinstance(settings.top, int) and not settings.bottom else 1
    top, bottom = _count(settings.top) if long else 0, _count(settings.bottom) if short else 0
    return Policy(
        Selection(top, bottom, exit_fraction, settings.max_positions),
        Optimised(load_optimiser(settings.weights)) if settings.has_optimiser else weighting.BY_NAME[settings.weights],
        long,
        short,
        settings.max_weight or math.inf,
        settings.sector_neutral,
    )


def account_of(settings: Portfolio, timeline: Timeline) -> Account:
    impact = Impact(settings.impact, timeline.section_on) if settings.impact else None
    return Account(timeline.valuation, CostModel(settings.cost_bps, settings.borrow_bps, impact), settings.capital)


def ranking_of(decision: Decision, timeline: Timeline) -> Ranking:
    """Where scores end: a policy sees only their order."""
    columns = timeline.history.tickers.get_indexer(decision.scores.index)
    return Ranking(timeline.cross_section(decision.date), columns[None], decision.eligible)


def _count(given: int | str) -> int | Share:
    return Share(float(given.removesuffix("%")) / 100) if isinstance(given, str) else given


def _refuse_unsupported(settings: Portfolio, history: History) -> None:
    filings = history.filings
    has_shares = history.raw_close is not None and not np.isnan(filings.values[:, filings.names.index("shares")]).all()
    if settings.weights == "market_cap" and not (has_shares or "market_cap" in filings.names):
        raise InputError(
            'portfolio.weights = "market_cap" needs shares in fundamentals and raw_close in prices. Add them, or '
            'choose "equal".'
        )
    if settings.sector_neutral and history.sector_names.empty:
        raise InputError(
            "portfolio.sector_neutral needs sectors. Add a sector column to companies, or a sectors table."
        )
    if settings.impact and history.volume is None:
        raise InputError("portfolio.impact needs a volume column in prices. Add one, or set impact = 0.")
