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


def test_cash_among_the_holdings_is_used_unless_cash_is_given():
    assert orders({"USD": 420, "VTI": 3}, None, cost_bps=0)["target"].to_dict() == {"A": 7, "B": 30}
    assert orders({"USD": 420}, 840, cost_bps=0)["target"].to_dict() == {"A": 14, "B": 60}
    with pytest.raises(InputError, match="account is worth"):
        orders({"C": -100}, 100)


def test_a_gap_in_raw_close_is_bridged_by_the_return_and_splits_since():
    adjusted, rule = closes(A=[10], B=[5, 5, 6], days=3), {"cost_bps": 0}

    def picks(raw):
        splits = frame("ticker date ratio\nB 2020-03-04 2")
        dataset = Dataset.from_frames(adjusted, raw_close=closes(A=[10], B=raw, days=3), splits=splits)
        return backtester.picks(Scripted(lines=["A B"]), dataset, holdings={"B": 400}, portfolio=rule)

    result = picks([10, 10, None])
    assert result.orders.set_index("ticker")["target"].to_dict() == {"A": 120, "B": 200}
    assert "the return since: B." in repr(result)
    with pytest.raises(InputError, match="have B, which cannot be valued"):
        picks([None])


def test_a_second_share_class_counts_as_holding_the_company():
    companies = frame("ticker cik\nG.A 7\nG.C 7\nB 8")
    dataset = Dataset.from_frames(closes(**{"G.A": [10], "G.C": [20], "B": [10]}, days=3), companies=companies)
    rule = {"cost_bps": 0}
    table = backtester.picks(Scripted(lines=["G.A B"]), dataset, holdings={"G.C": 5}, cash=100, portfolio=rule).orders
    assert table[["ticker", "target", "reason"]].to_numpy().tolist() == [
        ["G.C", 5, "top score"],
        ["B", 10, "top score"],
    ]


def test_join_orders_the_backtest_s_book_as_it_stands():
    dataset = Dataset.from_frames(closes(A=[*[10] * 75, 30], B=[10], C=[10], days=80))
    options = {"cash": 400, "portfolio": {"top": 1, "exit_fraction": 0, "cost_bps": 0}}
    fresh, joined = (
        backtester.picks(Scripted(lines=["A B C", "B A C"]), dataset, join=join, **options) for join in (False, True)
    )
    assert fresh.orders.set_index("ticker")["target"].to_dict() == {"B": 40}
    assert joined.orders.set_index("ticker")["target"].to_dict() == {"A": 10, "B": 10}
    assert "cash alone" in fresh.notes[0] and "join the backtest's current book" in joined.notes[0]


def test_no_orders_when_far_fewer_are_priced_or_scored():
    market = small_market()
    prices = market.adj_close.copy()
    prices.iloc[-1, 12:] = None
    with pytest.raises(InputError, match=r"No orders: only \d+ of \d+ companies have a price"):
        backtester.picks("momentum", Dataset.from_frames(prices))
    reports = market.fundamentals
    few = market.adj_close.iloc[-1].dropna().index[:6]
    reports = reports[reports["ticker"].isin(few) | (reports["filed"] < "2022-06")]
    stale = Dataset.from_frames(market.adj_close, raw_close=market.raw_close, fundamentals=reports)
    with pytest.raises(InputError, match=r"No orders.*Only 6 have a report"):
        backtester.picks("value", stale)


def test_a_note_gives_the_overlay_s_exposure_today():
    exposure = dict.fromkeys(["calm", "rally", "selloff"], 0.3)
    notes = backtester.picks("value", "demo", demo={"companies": 30, "years": 2}, overlay={"exposure": exposure}).notes
    assert "without the overlay, which today would hold 30% of it" in notes[-1]


def test_the_notes_say_what_whole_shares_leave_unspent():
    found = backtester.picks("momentum", small_market(), cash=500, jobs=1)
    orders, notes = found.orders, " ".join(found.notes)
    assert f"leave {500 - orders['value'].sum():,.2f} in cash" in notes
    assert 0 < (unbought := (orders["shares"] == 0).sum()) < len(orders)
    assert f"{unbought} of the picks get no share" in notes
