"""Reports and rates in the wrong length or unit: the dataset opens, and the fault is named."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from kit import closes, small_market

import backtester
from backtester import Dataset
from backtester.data.checks.fundamentals import fundamentals_faults
from backtester.data.checks.rates import rate_faults
from backtester.data.simulated import simulate_market


def faults(reports):
    return " ".join(fundamentals_faults(replace(small_market(), fundamentals=reports)))


@pytest.fixture
def reports():
    return small_market().fundamentals.drop_duplicates(["ticker", "period_end"])


def one_company(**columns):
    table = pd.DataFrame(columns).assign(ticker="A")
    table["period_end"] = pd.date_range("2015-03-31", periods=len(table), freq="QE")
    return " ".join(fundamentals_faults(Dataset.from_frames(closes(A=[1, 1]), fundamentals=table)))


@pytest.mark.parametrize("every", [2, 4])
def test_long_periods_need_months(reports, every):
    kept = reports.groupby("ticker").cumcount() % every == 0
    assert "Set months to 12 or 6" in faults(reports[kept])
    assert not faults(reports[kept].assign(months=3 * every))
    assert faults(reports.assign(capex=reports["capex"].where(kept))).startswith("fundamentals: capex of")
    first = reports["ticker"].iloc[0]
    assert f"of {first} are given once" in faults(reports[kept | (reports["ticker"] != first)])
    assert not one_company(roe=([0.1] + [None] * (every - 1)) * 5)


@pytest.mark.parametrize("item", ["revenue", "operating_cash_flow", "capex"])
def test_year_to_date(reports, item):
    summed = reports.groupby(["ticker", reports["period_end"].dt.year])[item].cumsum()
    assert f"{item} of" in (found := faults(reports.assign(**{item: summed}))) and "year to date" in found


def test_patterns_in_one_company():
    assert "year to date" in one_company(revenue=[10, 20, 30, 40, 11, 22, 33, 44])
    assert "whole year" in one_company(revenue=[10, 10, 11, 42, 11, 11, 12, 46])


@pytest.mark.parametrize(
    "revenue",
    [[15, 20, 25, 40] * 5, [5, 5, 15, 75] * 5, [10, 10, 10, 25] * 5, 2.0 ** np.arange(12), np.arange(1, 13)],
)
def test_seasons_and_growth_are_no_fault(revenue):
    assert not one_company(revenue=revenue)


@pytest.mark.parametrize("factor", [1e3, 1e6])
def test_mixed_units(reports, factor):
    assert "shares seem to be in thousands" in faults(reports.assign(shares=reports["shares"] / factor))
    assert "revenue, gross_profit" in faults(reports.assign(shares=reports["shares"] * factor))
    assert "capex seems" in faults(reports.assign(capex=reports["capex"] / factor))


def test_filed_at_period_end(reports):
    assert "filed equals period_end" in faults(reports.assign(filed=reports["period_end"]))


@pytest.mark.parametrize(("companies", "years"), [(5, 2), (10, 3), (30, 6), (260, 12)])
def test_the_demo_passes(companies, years):
    for seed in range(3):
        dataset = simulate_market(seed, companies=companies, years=years)
        assert not [*fundamentals_faults(dataset), *rate_faults(dataset)]


@pytest.mark.parametrize(
    ("header", "year", "rates", "fault"),
    [
        ("RF", 2024, [0.020], "multiply it by 2.52"),
        ("Rf (%)", 2024, [0.020, 0.021], "multiply it by 2.52"),
        ("RF", 2024, [0.0002], "daily rate"),
        ("risk_free", 2006, [0.00018], "daily rate"),
        ("risk_free", 2012, [0.05, 0.07, 0.06], "percent"),
        ("RF", 2024, [0.0527], None),
        ("RF", 2012, [0.0], None),
        ("risk_free", 2024, [0.02], None),
        ("risk_free", 2014, [0.0002, 0.0003], None),
    ],
)
def test_rates(header, year, rates, fault, tmp_path):
    market = pd.DataFrame({"date": pd.bdate_range(f"{year}-01-05", periods=30), header: np.resize(rates, 30)})
    dataset = Dataset.read(Dataset.from_frames(closes(A=[1, 1]), market=market).save(tmp_path / "data"))
    found = " ".join(rate_faults(dataset))
    assert fault in found if fault else not found and dataset.market["risk_free"].iloc[0] == rates[0]


def test_one_company_s_shares_in_millions_are_named():
    market = backtester.simulate_market(companies=30, years=2)
    reports = market.fundamentals.copy()
    reports.loc[reports["ticker"] == "SIM07", "shares"] /= 1e6
    with pytest.raises(backtester.InputError, match="equity of SIM07: their shares"):
        backtester.backtest("value", replace(market, fundamentals=reports))
