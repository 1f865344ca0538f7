import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from kit import closes, frame, keep_books, timeline_of

from backtester.accounting.costs import CostModel
from backtester.accounting.ledger import Account, Ledger, TradeKind, UnfundedError


@pytest.mark.parametrize(
    ("gain", "expected"), [(0, [100, 90, 90, 180]), (-0.3, [100, 90, 78, 156]), (-1, [100, 90, 50, 100])]
)
def test_no_cash_is_stranded_in_a_delisted_name(gain, expected):
    timeline = timeline_of(
        closes(A=[10, 8, None, None], B=[5], C=[10, 10, 10, 20]),
        delistings=frame(f"ticker date return\nA 2020-03-04 {gain}"),
    )
    ledger = keep_books(timeline, {0: {"A": 0.5, "B": 0.5}, 2: {"C": 1}})
    assert ledger.values[:, 0] == pytest.approx(expected)


@pytest.mark.parametrize(("old", "new"), ["AB", "BA"])
def test_sales_fund_purchases(old, new):
    timeline = timeline_of(closes(**{old: [10], new: [10, 10, 20]}))
    assert keep_books(timeline, {0: {old: 1}, 1: {new: 1}}).values[-1, 0] == pytest.approx(200)


def test_fees_on_a_full_book():
    ledger = keep_books(timeline_of(closes(A=[1, 1], B=[1, 1])), {0: {"A": 0.5, "B": 0.5}}, cost_bps=100)
    assert ledger.positions[0] == pytest.approx([49.505, 49.505], abs=1e-3)
    assert ledger.values[-1, 0] == pytest.approx(99.0099, abs=1e-4)
    assert ledger.cash[0] == pytest.approx(0, abs=1e-10)


def test_a_short_sale_funds_purchases_and_makes_no_money():
    ledger = keep_books(timeline_of(closes(A=[1, 1], B=[1, 1])), {0: {"A": 1.3, "B": -0.3}})
    assert ledger.positions[0] == pytest.approx([130, -30])
    assert ledger.values[:, 0] == pytest.approx([100, 100])


@pytest.mark.parametrize("weights", [[1.3, 0], [0.6, 0.41], [1.4, -0.3], [np.nan, 0], [-np.inf, 0]])
def test_weights_that_cannot_be_funded_raise(weights):
    ledger = Ledger(Account(timeline_of(closes(A=[1, 1], B=[1, 1])).valuation, CostModel(), 100), 0)
    with pytest.raises(UnfundedError):
        ledger.rebalance(np.array([weights]))
    assert ledger.cash[0] == 100 and not ledger.positions.any()


def test_a_purchase_without_a_price_stays_cash():
    ledger = keep_books(timeline_of(closes(A=[1, None, 2], B=[1, 1, 3])), {1: {"A": 0.5, "B": 0.5}})
    assert ledger.cash[0] == 50
    assert ledger.values[-1, 0] == 200


def test_a_sale_without_a_price_lapses():
    ledger = keep_books(timeline_of(closes(A=[1, None, 2], B=[1])), {0: {"A": 0.5, "B": 0.5}, 1: {"B": 1}})
    assert ledger.positions[0].tolist() == [100, 50]


@pytest.mark.parametrize(("gap", "final"), [(29, 200), (30, 100)])
def test_a_holding_turns_to_cash_after_30_unpriced_days_whatever_follows(gap, final):
    timeline = timeline_of(closes(A=[10, *[None] * gap, 20], B=[1]))
    assert keep_books(timeline, {0: {"A": 1}}).values[-1, 0] == final


def test_a_halted_holding_takes_its_recorded_loss():
    timeline = timeline_of(
        closes(A=[10, None], B=[1], days=60), delistings=frame("ticker date return\nA 2020-05-09 -0.9")
    )
    values = keep_books(timeline, {0: {"A": 1}}).values[:, 0]
    assert values[49:51] == pytest.approx([100, 10])  # the Monday after that Saturday


def test_cash_and_payouts_earn_the_risk_free_rate():
    timeline = timeline_of(
        closes(A=[1, None, None, None], B=[1]),
        delistings=frame("ticker date return\nA 2020-03-03 0"),
        market=frame("date risk_free\n2020-03-02 0.0252"),
    )
    assert keep_books(timeline, {0: {"A": 0.5}}).values[-1, 0] == pytest.approx(50 * 1.0001**3 + 50 * 1.0001**2)


@settings(max_examples=40)
@given(seed=st.integers(0, 10**6), cost_bps=st.floats(0, 1000))
def test_money_is_conserved(seed, cost_bps):
    """Shares and cash, rebuilt from the trades alone, give the ledger's value on every day."""
    random = np.random.default_rng(seed)
    prices = closes(days=120, **{name: [1] for name in "ABCDEF"}) * np.exp(
        random.normal(0, 0.05, (120, 6)).cumsum(axis=0)
    )
    prices.iloc[1:, 1:] = prices.iloc[1:, 1:].mask(random.random((119, 5)) < 0.2)
    prices.iloc[random.integers(5, 80) :, 4:] = np.nan
    timeline = timeline_of(prices, delistings=frame(f"ticker date return\nF 2020-07-01 {random.uniform(-0.9, 0.3)}"))
    orders = {
        day: dict(zip("ABCDEF", random.dirichlet([0.3] * 7).round(2) * 0.97, strict=False)) for day in range(1, 120, 13)
    }
    ledger = keep_books(timeline, orders, cost_bps=cost_bps)

    marks, shares, cash = timeline.valuation.marks, np.zeros(6), 100.0
    for day, value in enumerate(ledger.values[:, 0]):
        for trade in (trade for trade in ledger.trades.view(np.recarray) if trade.day == day):
            shares[trade.column] += trade.amount / marks[day, trade.column]
            cash -= trade.amount + trade.cost
            assert trade.cost == pytest.approx(
                0 if trade.kind == TradeKind.PAYOUT else abs(trade.amount) * cost_bps / 1e4
            )
        assert cash > -1e-8 and shares.min() > -1e-8
        assert cash + shares @ marks[day] == pytest.approx(value, rel=1e-9)


def test_many_portfolios_at_once_equal_each_alone():
    timeline = timeline_of(closes(A=[1, 2, None, 4, 5], B=[5, 4, 3, 2, 1], C=[1, 1, 2, None, None]))
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], (2, 4))
    together = Ledger(Account(timeline.valuation, CostModel(10), 100), 0, portfolios=4)
    together.rebalance(weights[0])
    together.advance(2)
    together.rebalance(weights[1])
    together.advance(4)
    for n in range(4):
        orders = {day: dict(zip("ABC", row[n], strict=True)) for day, row in zip((0, 2), weights, strict=True)}
        assert together.values[:, n] == pytest.approx(keep_books(timeline, orders, cost_bps=10).values[:, 0])
