from kit import small_market

from backtester import simulate_market


def test_the_seed_decides_the_market():
    hashes = [simulate_market(seed, companies=20, years=2).fingerprint for seed in (1, 1, 2)]
    assert hashes[0] == hashes[1] != hashes[2]


def test_it_has_the_awkward_parts_of_a_real_market():
    market = simulate_market(companies=100, years=8)
    reports = market.fundamentals
    assert reports.duplicated(["ticker", "period_end"]).any()
    assert (reports["filed"] > reports["period_end"]).all()
    assert len(market.splits) and len(market.delistings)
    assert market.membership["end"].notna().any() and market.membership["start"].nunique() > 1
    volatility = market.market["benchmark"].pct_change().rolling(20).std()
    assert volatility.quantile(0.95) > 2 * volatility.median()


def test_it_says_that_it_is_simulated():
    assert small_market().simulated and "Simulated" in small_market().name
