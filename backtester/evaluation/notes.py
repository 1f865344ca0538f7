"""What a reader should know of how a run went, beyond its figures."""

from collections.abc import Iterator

import numpy as np

from backtester.accounting.book import Book
from backtester.backtesting.backtest import Backtest
from backtester.config import Config
from backtester.evaluation.data_figures import share_of_sectors_undated
from backtester.evaluation.panel import THIN_COUNT, thin_decisions

MANY = 0.1


def run_notes(backtest: Backtest) -> list[str]:
    return [*holdout_notes(backtest.config), *_on_scores(backtest), *_on_trading(backtest), *_on_market(backtest)]


def holdout_notes(config: Config) -> list[str]:
    """It reads the same whatever the sealed years hold, and whether or not there are any yet."""
    if not config.holdout:
        return []
    return [f"The data from {config.holdout} on are held out: nothing here saw them. `backtester reveal` runs them."]


def _on_scores(backtest: Backtest) -> Iterator[str]:
    yield from backtest.walk.notes
    if len(thin := backtest.walk.dates[thin_decisions(backtest.walk.decisions)]):
        yield (
            f"{_count(len(thin), 'thin decision')} (the last on {thin[-1]:%Y-%m-%d}) scored under {THIN_COUNT} "
            "companies: traded, but left out of every figure of the signal."
        )
    sections = [ranking.section for ranking in backtest.book.rankings]
    if (absent := sum(each.in_gap.sum() for each in sections) / sum(each.member.sum() for each in sections)) > MANY:
        often = backtest.book.history.tickers[np.argsort(-sum(each.in_gap for each in sections), kind="stable")[0]]
        yield (
            f"{absent:.0%} of members had no price on the day of a decision ({often} most often), and so could not "
            "be scored. Are their prices daily?"
        )
    if (tied := _share_bought_on_ties(backtest)) > MANY:
        yield (
            f"Ties decided {tied:.0%} of the purchases: a company with the same score was passed over, by a random "
            "draw. Try other seeds, or give finer scores."
        )


def _on_trading(backtest: Backtest) -> Iterator[str]:
    book, settings = backtest.book, backtest.config.portfolio
    for name, each in backtest.books.items():
        if each.ruined_on and name in ("strategy", "overlay"):
            yield f"The {name} was ruined on {each.ruined_on:%Y-%m-%d}: it is closed, and shows 0 from then on."
    lacking = [int(np.isnan(book.policy.weighting.figures(each.section)[each.columns]).sum()) for each in book.rankings]
    if any(lacking):
        yield (
            f'For lack of the figure that weights = "{settings.weights}" needs, {_count(sum(lacking), "score")} '
            f"at {_count(sum(map(bool, lacking)), 'decision')} {'was' if sum(lacking) == 1 else 'were'} left out "
            f"before ranking (at most {max(lacking)} at one)."
        )
    for side, sign, size in (("long", 1, book.policy.long), ("short", -1, book.policy.short)):
        placed = (sign * book.weights).clip(0).sum(axis=1)
        if settings.max_weight and (short_of := (placed > 0) & (placed < 0.99 * size)).any():
            yield (
                f"At {_count(int(short_of.sum()), 'decision')}, max_weight held the {side} side to "
                f"{placed[short_of].mean():.2f} of the account on average, not {size:g}. Hold more names, or raise it."
            )
    if settings.sector_neutral and (undated := share_of_sectors_undated(book)):
        yield (
            f"sector_neutral trades on a little hindsight: {max(undated, 0.01):.0%} of members' sectors are undated, "
            "so a company that changed sector has the same one throughout. A sectors table gives them dates."
        )
    if settings.has_optimiser:
        yield "The luck test and the baseline are at equal weights: they judge the selection, not the optimiser."
    if settings.impact and (guessed := _share_without_volume(book)) > 0:
        yield f"{max(guessed, 0.01):.0%} of the positions have no volume, and were charged as the median member."
    if lapsed := backtest.book.lapsed_orders:
        orders = "buy, sell short" if settings.bottom else "buy"
        yield f"{_count(lapsed, 'order')} to {orders} or rebalance lapsed for want of a price on the day."
    if cashed := backtest.book.cashed_at_last_price:
        yield (
            f"{_count(cashed, 'holding')} became cash at the last price, for want of a row in delistings. That is "
            "right for a takeover, and flatters a bankruptcy; trades.csv has the reason `no price`."
        )


def _on_market(backtest: Backtest) -> Iterator[str]:
    timeline = backtest.timeline
    if cause := timeline.why_unusable("nasdaq"):
        if backtest.config.overlay:
            yield f"[overlay] was skipped: {cause}."
        elif timeline.history.market_series("nasdaq") is not None:
            yield f"There are no regimes: {cause}."
    elif backtest.regimes is not None and (unknown := backtest.regimes.isna().sum()) > 5:
        yield f"{unknown} days have no Nasdaq regime; the overlay keeps its last exposure on them, at first 1."
    if backtest.why_no_benchmark:
        yield f"There is no benchmark: {backtest.why_no_benchmark}."
    if sparse := backtest.factors[1]:
        yield f"Alpha leaves out the factors {', '.join(sparse)}: they are not daily, but {min(sparse.values())}."
    if timeline.history.market_series("risk_free") is None:
        yield "The dataset has no risk_free rate, so cash earns nothing and Sharpe ratios take it as 0."


def _share_bought_on_ties(backtest: Backtest) -> float:
    book, tied, bought = backtest.book, 0, 0
    before = np.zeros(book.weights.shape[1])
    for weights, ranking, decision in zip(book.weights, book.rankings, backtest.walk.decisions, strict=True):
        columns, scores = ranking.columns[0], decision.scores.to_numpy()
        new = scores[(weights[columns] != 0) & (np.sign(before[columns]) != np.sign(weights[columns]))]
        tied += np.isin(new, scores[weights[columns] == 0]).sum()
        bought, before = bought + len(new), weights
    return tied / max(bought, 1)


def _share_without_volume(book: Book) -> float:
    unknown = np.array([np.isnan(ranking.section.dollar_volume) for ranking in book.rankings])
    return float(unknown[book.weights != 0].mean()) if book.weights.any() else 0.0


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
