import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from kit import Noise, small_market

import backtester
from backtester import Dataset, InputError, Strategy
from backtester.evaluation.inference import Estimate
from backtester.scoring.built_in import library_names
from backtester.studying.family import adjusted, finding
from backtester.studying.figures import Beyond
from backtester.studying.known import correlations

FIFTHS = {"top": "20%", "bottom": "20%"}


@pytest.fixture(scope="module")
def closes():
    """Fifty companies that never die, over five years."""
    days = pd.bdate_range("2015-01-01", "2019-12-31", name="date")
    returns = np.random.default_rng(0).normal(0, 0.015, (len(days), 50))
    return pd.DataFrame(
        50 * np.exp(returns.cumsum(axis=0)), days, pd.Index([f"T{n}" for n in range(50)], name="ticker")
    )


@pytest.fixture(scope="module")
def prices_only(closes):
    return Dataset.from_frames(closes.stack().rename("adj_close").reset_index())


def planted(closes, strength, seed=1):
    """Monthly scores: noise, plus the return from the fill to the next one."""
    days = np.flatnonzero(~closes.index.to_period("M").duplicated())
    ahead = closes.iloc[days + 1].pct_change().shift(-1).set_axis(closes.index[days]).fillna(0)
    scores = strength * ahead / 0.07 + np.random.default_rng(seed).normal(size=ahead.shape)
    return scores.stack().rename("score").reset_index()


@pytest.fixture(scope="module")
def study():
    return backtester.signal("momentum", beyond="value", data=small_market(), jobs=1)


@pytest.mark.parametrize("weights", ["equal", "market_cap"])
def test_a_spread_is_the_backtest_of_the_same_book(study, weights):
    def equity(**costs):
        portfolio = FIFTHS | {"weights": weights} | costs
        run = backtester.backtest("momentum", small_market(), rebalance="monthly", portfolio=portfolio, jobs=1)
        return run.equity.set_index("date")["strategy"]

    np.testing.assert_allclose(study.spreads[weights], equity(cost_bps=0, borrow_bps=0), rtol=1e-9)
    net = equity()
    cagr = (net.iloc[-1] / net.iloc[0]) ** (365.25 / (net.index[-1] - net.index[0]).days) - 1
    assert study.figures.signals["momentum"].spreads[weights].after_costs.cagr == pytest.approx(cagr, abs=1e-4)


def test_a_gap_in_a_factor_after_the_end_changes_no_alpha():
    whole = small_market()
    gapped = replace(whole, factors=whole.factors.drop(whole.factors["2024-03":"2024-06"].index))
    studies = [
        backtester.signal("reversal", beyond=[], data=data, end="2023-12-31", rebalance="quarterly", jobs=1)
        for data in (whole, gapped)
    ]
    assert studies[0].signals["equal_alpha"][0] == studies[1].signals["equal_alpha"][0]


def test_the_usual_choices_give_the_spreads_own_t(study):
    figures = study.figures.signals["momentum"]
    ts = {
        (each.quantiles, each.weighting, each.sector_neutral, each.schedule): each.t for each in figures.detail.choices
    }
    assert len(set(ts.values())) == 36
    assert ts[5, "equal", False, "monthly"] == pytest.approx(figures.spreads["equal"].before_costs.t)
    assert sum(each.decisions for each in figures.detail.by_year.values()) == figures.decisions


def test_ics_and_quantile_means_equal_those_of_alphalens(closes, prices_only):
    alphalens = pytest.importorskip("alphalens", reason="alphalens-reloaded, of the dev extra, is not installed")
    scores = planted(closes, 0.1)
    ours = backtester.signal(scores, beyond=[], data=prices_only, jobs=1)
    figures = ours.figures.signals["scores"]

    # alphalens trades at the close of a score's own date, so it is given the closes of the fills.
    factor = scores.set_index(["date", "ticker"])["score"]
    dates = factor.index.levels[0]
    fills = closes.shift(-1).dropna()

    def theirs(prices, period):
        table = alphalens.utils.get_clean_factor_and_forward_returns(
            factor, prices, periods=(period,), filter_zscore=None
        )
        means = alphalens.performance.mean_return_by_quantile(table, demeaned=False)[0]
        return alphalens.performance.factor_information_coefficient(table).iloc[:, 0].dropna(), means.iloc[:, 0]

    assert figures.detail.by_horizon[21].rank_ic == pytest.approx(theirs(fills, 21)[0].mean(), abs=1e-12)
    steps = pd.bdate_range("2015-01-01", periods=len(dates), name="date")  # a month as one step
    factor.index = factor.index.set_levels(steps, level="date")
    ics, means = theirs(fills.loc[dates].set_axis(steps), 1)
    np.testing.assert_allclose(ours.ic["rank_ic"], ics, atol=1e-12)
    np.testing.assert_allclose(figures.quantile_means, means, atol=1e-12)


def test_a_family_is_ranked_and_only_the_real_signal_is_a_discovery(closes, prices_only):
    found = backtester.signal(Noise, planted(closes, 0.1), planted(closes, 0, 2), beyond=[], data=prices_only, jobs=1)
    assert found.figures.discoveries == ["scores"] == [found.signals["signal"][0]]
    best = found.figures.signals["scores"]
    assert best.adjusted_p_value == pytest.approx(3 * best.p_value)
    assert best.finding.startswith("It ranks stocks")
    fifths = best.detail.quantiles["equal"]
    assert fifths.before_costs[-1] > fifths.after_costs[-1] > fifths.before_costs[0]
    assert list(best.spreads) == ["equal"]  # there are no caps
    assert "Correlations" in found.report()


@pytest.mark.parametrize(
    ("strength", "end", "finding"),
    [(2, None, "A leak"), (0.3, "2016-12-31", "Too short"), (-0.1, None, "It ranks backwards"), (0, None, "No evid")],
)
def test_findings(closes, prices_only, strength, end, finding):
    found = backtester.signal(planted(closes, strength), beyond=[], data=prices_only, end=end, jobs=1)
    assert found.signals["finding"][0].startswith(finding)


def test_a_copy_of_a_known_signal_adds_nothing(prices_only):
    class Copy(Strategy):
        history_days = 252

        def score(self, past):
            prices = past.recent_prices(252)
            return prices.iloc[-21] / prices.iloc[-252]

    beyond = backtester.signal(Copy, data=prices_only, jobs=1).figures.signals["Copy"].beyond
    assert len(beyond.correlations) == 3
    assert beyond.correlations["momentum"] == pytest.approx(1)
    assert np.isnan(beyond.ic)
    assert beyond.alpha == pytest.approx(0, abs=1e-9)


def test_the_library_skips_by_name_what_the_data_cannot_support(prices_only):
    found = backtester.signal("library", data=prices_only, start="2017-06-01", jobs=1)
    signals, skipped = found.figures.signals, found.figures.skipped
    assert sorted([*signals, *skipped]) == sorted(library_names())
    assert "momentum" in signals and "momentum" not in signals["momentum"].beyond.correlations
    assert "book_to_price" in skipped and "book_to_price" in repr(found)
    assert ", ".join(signals["momentum"].beyond.correlations) in found.report()
    for asked in ({"beyond": []}, {"beyond": "book_to_price"}):
        with pytest.raises(InputError, match="needs"):
            backtester.signal("momentum" if asked["beyond"] else "book_to_price", data=prices_only, jobs=1, **asked)


def test_a_users_strategy_cannot_spoil_the_tables_of_another(study):
    class Vandal(Noise):
        def score(self, past):
            past.ratios.iloc[:] = 0
            return super().score(past)

    both = backtester.signal(Vandal, "value", "momentum", beyond="value", data=small_market(), jobs=1)
    assert both.figures.signals["momentum"].beyond.ic == pytest.approx(study.figures.signals["momentum"].beyond.ic)


def test_a_signal_is_judged_beyond_its_namesake_if_they_differ(closes, prices_only):
    tables = backtester.signal(planted(closes, 0), beyond=planted(closes, 0, 2), data=prices_only, jobs=1)
    rules = backtester.signal("momentum", beyond="momentum", data=prices_only, strategy={"months": 6}, jobs=1)
    assert abs(tables.figures.signals["scores"].beyond.correlations["scores"]) < 0.1
    assert 0.3 < rules.figures.signals["momentum"].beyond.correlations["momentum"] < 0.9


def test_one_scored_company_makes_no_spread_and_no_finding(closes, prices_only):
    found = backtester.signal(planted(closes, 0).query("ticker == 'T0'"), data=prices_only, jobs=1)
    assert found.spreads.empty
    assert "Nothing to judge" in found.report()


def test_configs_that_disagree_are_refused():
    with pytest.raises(InputError, match="rebalance is monthly for momentum and weekly"):
        backtester.signal("momentum", {"strategy": {"use": "value"}, "rebalance": "weekly"}, data=small_market())


def test_the_command_writes_its_files_and_keeps_names_as_text(cli, tmp_path, closes, prices_only):
    prices_only.save(tmp_path / "data")
    planted(closes, 0.1).to_csv(tmp_path / "a&b.csv", index=False)
    code, out, _ = cli("signal", "a&b.csv", "--beyond", "momentum", "--data", "data", "--set", "rebalance=quarterly")
    folder = tmp_path / "reports" / "a&b-signal"
    assert code == 0 and "Beyond momentum" in out
    assert json.loads((folder / "metrics.json").read_text())["rebalance"] == "quarterly"
    assert "Study of a&amp;b" in (folder / "report.html").read_text()
    assert list(pd.read_csv(folder / "ic.csv")) == ["date", "signal", "rank_ic", "specific_ic"]
    assert list(pd.read_csv(folder / "spreads.csv")) == ["date", "signal", "equal", "market_cap"]
    assert {"signal", "detectable_ic", "adjusted_p_value"} < set(pd.read_csv(folder / "signals.csv"))


def test_a_signal_without_a_p_value_counts_as_tried():
    np.testing.assert_allclose(adjusted([0.01, np.nan, 0.02]), [0.03, np.nan, 0.04])


def test_correlations_are_over_the_companies_that_have_both():
    first, second = np.array([[1, 2, 3, 4, np.nan]]), np.array([[4.0, 3, 2, 1, 0]])
    np.testing.assert_allclose(correlations([first, second, np.ones((1, 5))])[0], [1, -1, np.nan])


@pytest.mark.real_data
def test_the_reference_figures_and_french_factors(shared):
    expected = {
        "momentum": (0.006, 0.009, "momentum", 0.89),
        "book_to_price": (-0.011, -0.015, "value", 0.85),
        "asset_growth": (-0.001, -0.006, "investment", 0.63),
        "size": (0.003, np.nan, "size", 0.58),
        "reversal": (0.019, 0.008, None, None),
    }
    found = backtester.signal(*expected, beyond=[], data=shared / "sp500", start="2008-01-01", jobs=1)
    factors = pd.read_csv(shared / "sp500" / "factors.csv", index_col="date", parse_dates=True)
    returns = found.spreads.pivot(index="date", columns="signal", values="market_cap").pct_change()
    for name, (ic, specific_ic, factor, correlation) in expected.items():
        figures = found.figures.signals[name]
        assert (figures.rank_ic, figures.specific_ic) == pytest.approx((ic, specific_ic), abs=0.002, nan_ok=True), name
        if factor:
            assert returns[name].corr(factors[factor]) == pytest.approx(correlation, abs=0.02), name


def test_a_screens_spread_is_those_that_pass_less_the_rest_whatever_the_seed():
    market = backtester.simulate_market(companies=30, years=5)

    def spreads(seed, passing):
        class Screen(backtester.Strategy):
            def score(self, snapshot):
                return pd.Series(1.0 * (np.arange(len(snapshot.universe)) < passing), snapshot.universe)

        return backtester.signal(Screen, data=market, seed=seed, beyond=[], jobs=1).spreads

    screen = spreads(0, 4)
    assert len(screen) > 500
    pd.testing.assert_frame_equal(screen, spreads(1, 4))
    assert spreads(0, 0).empty


def test_the_finding_says_when_a_signal_is_a_known_one_again():
    rank = Estimate.of(np.random.default_rng(0).normal(0.05, 0.1, 200))
    nothing = Beyond(correlations={"momentum": 1.0}, ic=0.0, ic_t=0.1, alpha=0.0, alpha_t=0.0)
    assert "nothing is shown beyond momentum" in finding(rank, rank, 0.001, 16, 200, False, None, nothing).sentence
    assert (
        "towards low beta"
        in finding(rank, Estimate.of(np.tile([0.1, -0.1], 100)), 0.001, 16, 200, False, "low beta", None).headline
    )
