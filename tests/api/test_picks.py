import pandas as pd
import pytest
from kit import QUICK, Scripted, closes, frame, quick, small_market

import backtester
from backtester import Dataset, InputError


def test_on_a_decision_day_the_scores_are_the_backtest_s():
    decision = quick().walk.decisions[-3]
    picks = backtester.picks({"strategy": QUICK}, small_market(), end=decision.date.date(), cache=False).picks
    assert picks["ticker"].tolist() == list(decision.scores.index)
    assert picks["score"].tolist() == decision.scores.tolist()
    assert picks["rank"].tolist() == list(range(1, len(picks) + 1))


def test_picks_name_the_peers_and_show_the_age_of_the_data():
    result = backtester.picks({"strategy": QUICK}, small_market())
    picks = result.picks.set_index("ticker")
    for ticker, peers in picks["nearest_peers"].str.split().items():
        assert len(peers) == 3 and ticker not in peers
        assert set(picks.loc[peers, "group"]) == {picks.loc[ticker, "group"]}
    assert picks["sets_it_apart"].str.count("peers").eq(3).all()
    assert f"{(pd.Timestamp.today() - pd.Timestamp('2024-12-31')).days:,} days old" in repr(result)


def orders(holdings, cash, **rule):
    raw = closes(A=[30], B=[7], C=[50], D=[10], E=[10], **{"F.B": [10]}, GAP=[5, None], GONE=[20], days=3)
    spells = "\n".join(f"{name} 2010-01-01 {'2020-03-03' if name == 'GONE' else '-'}" for name in raw)
    dataset = Dataset.from_frames(raw / 3, raw_close=raw, membership=frame(f"ticker start end\n{spells}"))
    strategy = Scripted(lines=["A B C D E F.B"])
    result = backtester.picks(
        strategy, dataset, holdings=holdings, cash=cash, min_coverage=0.5, portfolio={"top": 2} | rule
    )
    return result.orders.set_index("ticker")


def test_orders_follow_the_portfolio_rule_in_whole_shares():
    table = orders({"C": 20, "f-b": 100, "GONE": 25, "GAP": 9}, 500, cost_bps=0)
    assert table[["action", "shares", "reason"]].to_dict("split")["data"] == [
        ["sell", 100, "low score"],
        ["sell", 25, "left the universe"],
        ["keep", 0, "above the exit line"],
        ["keep", 0, "no price today"],
        ["buy", 142, "top score"],
        ["buy", 33, "top score"],
    ]


@pytest.mark.parametrize("cash", [0, 61, 600, 12345.67])
def test_orders_never_overdraw_the_account(cash):
    table = orders({"C": 37, "E": 11}, cash, cost_bps=100)
    spent = table["value"].where(table["action"] == "buy", -table["value"]).sum() + 0.01 * table["value"].sum()
    assert cash - 90 < spent <= cash


def test_a_delisted_holding_frees_its_slot():
    prices = closes(A=[10], B=[10], DEAD=[10, None], days=3)
    dataset = Dataset.from_frames(prices, delistings=frame("ticker date return\nDEAD 2020-03-03 -1"))
    rule = {"max_positions": 2, "cost_bps": 0}
    table = backtester.picks(Scripted(lines=["A B"]), dataset, holdings={"DEAD": 5}, cash=100, portfolio=rule).orders
    assert table.set_index("ticker")["target"].to_dict() == {"DEAD": 0, "A": 5, "B": 5}
    assert table["reason"][0] == "no longer trades"


def test_an_unknown_holding_and_negative_cash_are_refused():
    with pytest.raises(InputError, match=r"GONNE.*Did you mean 'GONE'"):
        orders({"GONNE": 1}, 0)
    with pytest.raises(InputError, match="cash should be 0 or more"):
        orders({}, -1)
