import functools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from backtester.strategies.library import SIGNALS
from kit import closes, small_market, snapshot

from backtester import Dataset, InputError
from backtester.auditing.altered_future import scrambled
from backtester.data.cutting import cut_off
from backtester.scoring.built_in import library_names

PRICES_ONLY = {
    *("momentum", "momentum_6m", "intermediate_momentum", "residual_momentum", "high_52_week", "seasonality"),
    *("reversal", "weekly_reversal", "long_term_reversal"),
    *("low_volatility", "low_beta", "idiosyncratic_volatility", "max_return", "coskewness"),
}


def score(name, prices, **tables):
    return SIGNALS[name]().score(snapshot(Dataset.from_frames(prices, **tables), prices.index[-1]))


def prices_from(**returns):
    return closes(**{name: np.cumprod([1, *(1 + values)]) for name, values in returns.items()})


def reports(ticker, **items):
    """Quarters that end with 2019."""
    ends = pd.date_range(end="2019-12-31", periods=max(map(np.size, items.values())), freq="QE")
    return pd.DataFrame({"ticker": ticker, "period_end": ends, "filed": ends + pd.Timedelta(days=30), **items})


@functools.cache
def views():
    """One day: in the whole dataset twice, with the future cut off, and with it scrambled."""
    filings = small_market().fundamentals  # whose companies never issue shares
    issued = np.random.default_rng(0).uniform(1, 1.1, len(filings))
    whole = replace(small_market(), fundamentals=filings.assign(shares=filings["shares"] * issued))
    date = whole.adj_close.index[-100]
    return [snapshot(data, date) for data in (whole, whole, cut_off(whole, date), scrambled(whole, date, 0))]


@pytest.mark.parametrize("name", SIGNALS)
def test_a_signal_is_repeatable_and_blind_to_the_future_and_leaves_the_snapshot_alone(name):
    past = views()[0]
    tables = past.ratios.copy(), past.fundamentals.copy()
    first, *others = (SIGNALS[name]().score(view) for view in views())
    assert first.count() > 0.7 * len(past.universe) and first.nunique() > 3
    for other in others:
        pd.testing.assert_series_equal(first, other, check_exact=True)
    assert past.ratios.equals(tables[0]) and past.fundamentals.equals(tables[1])


@pytest.mark.parametrize("name", SIGNALS)
def test_on_prices_alone_a_signal_scores_across_gaps_or_says_what_it_needs(name):
    prices = small_market().adj_close.dropna(axis=1).iloc[:, :8].copy()
    prices.iloc[-2::-2, 0] = np.nan
    if name in PRICES_ONLY:
        assert score(name, prices).count() == 8
    else:
        with pytest.raises(InputError, match=f"needs {SIGNALS[name].needs[0]}"):
            score(name, prices)


@pytest.mark.parametrize("name", sorted(PRICES_ONLY))
def test_a_newcomer_has_no_score(name):
    prices = small_market().adj_close.dropna(axis=1).iloc[:, :8].copy()
    prices.iloc[:-3, 0] = np.nan
    assert list(score(name, prices).dropna().index) == list(prices.columns[1:])


def test_reports_that_begin_later_delay_the_scores_without_an_error():
    data = Dataset.from_frames(closes("2019-01-01", 300, A=[1]), fundamentals=reports("A", total_assets=[1.0]))
    assert SIGNALS["asset_growth"]().score(snapshot(data, "2019-06-03")).isna().all()


@pytest.mark.parametrize(("name", "ratio"), [("size", "market_cap"), ("asset_growth",) * 2, ("accruals",) * 2])
def test_less_is_better_and_a_ready_made_ratio_is_enough(name, ratio):
    table = pd.concat([reports("A", **{ratio: [1.0]}), reports("B", **{ratio: [2.0]})])
    assert score(name, closes(A=[1, 1], B=[1, 1]), fundamentals=table).to_dict() == {"A": -1, "B": -2}


def test_the_market_model_finds_planted_betas_and_residuals():
    market, own = np.tile([0.02, -0.01, -0.01], 84), np.tile([0, 0.01, -0.01], 84)
    prices = prices_from(A=1.5 * market + own, B=0.5 * market - own, C=market)
    assert score("low_beta", prices).tolist() == pytest.approx([-1.5, -0.5, -1])
    noise = 0.01 * np.sqrt(2 / 3)
    assert score("idiosyncratic_volatility", prices).tolist() == pytest.approx([-noise, -noise, 0])
    assert score("max_return", prices).tolist() == pytest.approx([-0.03, -0.01, -0.02])


def test_coskewness_likes_what_falls_when_the_market_moves_either_way():
    market, own = np.tile([0.01, -0.01, 0, 0], 63), np.tile([-0.01, -0.01, 0.01, 0.01], 63)
    assert score("coskewness", prices_from(A=market + own, B=market - own)).tolist() == pytest.approx([1, -1])


def test_residual_momentum_agrees_with_a_regression():
    monthly = np.random.default_rng(0).normal(0, 0.05, (36, 3))
    daily = np.zeros((36 * 21, 3))
    daily[20::21] = monthly
    market = monthly.mean(axis=1)
    residuals = (monthly[:, 0] - np.polyval(np.polyfit(market, monthly[:, 0], 1), market))[24:35]
    found = score("residual_momentum", prices_from(**dict(zip("ABC", daily.T, strict=True))))
    assert found["A"] == pytest.approx(residuals.mean() / residuals.std())


def test_seasonality_reads_the_coming_month_of_earlier_years():
    prices = closes("2018-01-01", 700, A=[1], B=[1])[:"2020-06-01"].copy()
    for day, ticker, factor in [("2018-06-15", "A", 1.1), ("2019-06-14", "A", 1.3), ("2019-05-15", "B", 2)]:
        prices.loc[day:, ticker] *= factor
    assert score("seasonality", prices).tolist() == pytest.approx([0.1, -0.1])


def test_sector_signals_skip_a_company_without_a_sector():
    prices = closes(A=[1] * 126 + [1.1], B=[1] * 126 + [1.3], C=[1])
    companies = pd.DataFrame({"ticker": list("ABC"), "sector": ["energy", "energy", None]})
    for name, expected in [("industry_momentum", [0.2, 0.2]), ("industry_reversal", [0.1, -0.1])]:
        assert score(name, prices, companies=companies).tolist() == pytest.approx([*expected, np.nan], nan_ok=True)


def test_a_surprise_is_measured_against_earlier_changes():
    """A's changes on the year are four of 1 and four of 3 (mean 2, deviation 1), then 7. B's never vary."""
    table = pd.concat(
        [reports("A", net_income=[0.0] * 4 + [1] * 4 + [4] * 4 + [11]), reports("B", net_income=[1.0] * 13)]
    )
    found = score("earnings_surprise", closes(A=[1, 1], B=[1, 1]), fundamentals=table)
    assert found.tolist() == pytest.approx([5, np.nan], nan_ok=True)


def test_f_score_counts_nine_tests_and_an_unknown_one_is_neutral():
    up, down = np.linspace(10, 18, 9), np.linspace(18, 10, 9)
    same = {"total_assets": 100.0, "current_liabilities": 5.0}
    good = same | {"net_income": up, "operating_cash_flow": 2 * up, "revenue": 10 * up, "gross_profit": up**2}
    good |= {"long_term_debt": down, "current_assets": up, "shares": 5.0}
    bad = same | {"net_income": -up, "operating_cash_flow": -2 * up, "revenue": 10 * down, "gross_profit": down**2}
    bad |= {"long_term_debt": up, "current_assets": down, "shares": up}
    companies = {"A": good, "B": bad, "C": good | {"gross_profit": np.nan}}
    table = pd.concat([reports(ticker, **items) for ticker, items in companies.items()])
    table = pd.concat([table, reports("D", net_income=-up)])
    found = score("f_score", closes(**dict.fromkeys("ABCD", (1, 1))), fundamentals=table)
    assert found.tolist() == pytest.approx([9, 0, 8.5, np.nan], nan_ok=True)


def test_a_split_changes_neither_liquidity_nor_issuance():
    """1,000 dollars are traded each day in a company worth 10,000, whose price moves by 1% a day."""
    prices = prices_from(A=np.tile([0.01, -0.01], 126))
    prices.index = pd.bdate_range(end="2020-03-02", periods=253, name="date")
    prices *= 50 / prices.iloc[-1]
    traded = prices.mul(np.where(prices.index < "2020-01-15", 2, 1), axis=0)
    tables = {
        "raw_close": traded,
        "volume": 1000 / traded,
        "splits": pd.DataFrame({"ticker": ["A"], "date": ["2020-01-15"], "ratio": [2.0]}),
        "fundamentals": reports("A", shares=[100.0] * 4 + [200]),
    }
    expected = {"illiquidity": 1e-5, "dollar_volume": -1000, "turnover": -0.1, "net_issuance": 0}
    assert {name: score(name, prices, **tables)["A"] for name in expected} == pytest.approx(expected, rel=0.01)


def test_a_signal_is_a_built_in_whose_saved_config_reruns(cli):
    small = ("--set", "demo.companies=50", "--set", "demo.years=3")
    assert cli("run", "net_issuance", "--data", "demo", *small, "--out", "first")[0] == 0
    assert 'use = "net_issuance"' in Path("first/config.toml").read_text(encoding="utf-8")
    assert cli("run", "first/config.toml", "--out", "second")[0] == 0
    assert Path("first/scores.csv").read_bytes() == Path("second/scores.csv").read_bytes()
    assert "Did you mean 'net_issuance'" in cli("run", "net_isuance")[2]


def test_the_manual_lists_every_signal_as_it_is_defined():
    manual = (Path(__file__).parents[2] / "docs/library.md").read_text(encoding="utf-8")
    assert library_names() == list(SIGNALS) and len(SIGNALS) >= 30
    for name, kind in SIGNALS.items():
        assert f"| `{name}` | {kind.__doc__} | {kind.source} | {kind.year} |" in manual
