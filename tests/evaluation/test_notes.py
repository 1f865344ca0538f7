from kit import Scripted, closes, frame

import backtester
from backtester import Dataset


def test_holdings_cashed_for_want_of_a_delisting_are_counted():
    prices = closes(A=[1, 1, None], B=[1, 1, None], C=[1], days=60)
    dataset = Dataset.from_frames(prices, delistings=frame("ticker date return\nA 2020-03-04 0"))
    result = backtester.run(Scripted(lines=["A B C"]), dataset)
    assert result.metrics["data"]["cashed_at_last_price"] == 1
    assert "1 holding became cash at the last price" in result.report()


def test_a_cap_that_unhedges_the_book_is_named():
    dataset = Dataset.from_frames(closes(days=5, **{name: [1] for name in "ABCDE"}))
    result = backtester.run(
        Scripted(lines=["A B C D E"]), dataset, portfolio={"top": 4, "bottom": 1, "max_weight": 0.25}
    )
    (note,) = (note for note in result.metrics["notes"] if "max_weight" in note)
    assert "the short side to 0.25 of the account on average, not 1" in note
