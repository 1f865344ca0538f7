"""What a book is traded on: a policy and an account from the config's `[portfolio]`, and rankings from scores."""

from backtester.accounting.costs import CostModel
from backtester.accounting.ledger import Account
from backtester.config import Portfolio
from backtester.portfolio import weighting
from backtester.portfolio.policy import Policy
from backtester.portfolio.ranking import Ranking
from backtester.portfolio.selection import Selection
from backtester.scoring.decision import Decision
from backtester.scoring.timeline import Timeline


def policy_of(settings: Portfolio) -> Policy:
    exit_fraction = 1 / 3 if settings.exit_fraction is None else settings.exit_fraction
    return Policy(Selection(int(settings.top), exit_fraction, settings.max_positions), weighting.equal)


def account_of(settings: Portfolio, timeline: Timeline) -> Account:
    return Account(timeline.valuation, CostModel(settings.cost_bps), settings.capital)


def ranking_of(decision: Decision, timeline: Timeline) -> Ranking:
    """Where scores end: a policy sees only their order."""
    columns = timeline.history.tickers.get_indexer(decision.scores.index)
    return Ranking(timeline.cross_section(decision.date), columns[None], decision.eligible)
