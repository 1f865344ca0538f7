"""What a wider portfolio would have made of the same scores. Ten stocks are a noisy test of a ranking."""

from dataclasses import replace

import numpy as np

from backtester.accounting.book import Book
from backtester.evaluation.luck import luck_test
from backtester.evaluation.performance import cagr
from backtester.portfolio.policy import Policy
from backtester.portfolio.selection import Selection, Share
from backtester.portfolio.weighting import Equal
from backtester.record import Figure, Record

FIFTH = Share(0.2)


class Wider(Record):
    words: str
    lead: Figure  # in CAGR, over its baseline, after costs
    p_value: Figure  # of its luck test


def wider_book(book: Book, seed: int) -> Wider | None:
    """The top fifth; for a book that is as wide already, the top fifth less the bottom. None if it is that."""
    top = Policy(Selection(FIFTH), Equal())
    words, policy = "the top fifth", top
    if book.policy.short or book.sizes.mean() > 0.15 * np.mean([len(ranking) for ranking in book.rankings]):
        words, policy = (
            "the top fifth less the bottom fifth",
            replace(top, selection=Selection(FIFTH, FIFTH), short=1.0),
        )
    if policy == book.policy:
        return None
    wide = book.under(policy)
    own, baseline = (
        cagr(each.equity.iloc[-1] / each.equity.iloc[0], each.equity.index)
        for each in (wide, wide.of_all(wide.baseline_terms))
    )
    return Wider(words=words, lead=own - baseline, p_value=luck_test(wide, seed)[0].p_value)
