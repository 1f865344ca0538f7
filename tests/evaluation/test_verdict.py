from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from kit import Noise, closes, small_market

import backtester
from backtester import Dataset, Strategy
from backtester.evaluation.headline import Evidence, Headline
from backtester.evaluation.inference import Estimate
from backtester.evaluation.verdict import verdict


def evidence(ic_t, specific_t, p, tilt=None, decisions=60, years=15):
    return Evidence(decisions, years, *(Estimate(0.01 * t, 0.01, decisions - 1) for t in (ic_t, specific_t)), p, tilt)


@pytest.mark.parametrize(
    ("found", "headline", "words"),
    [
        (evidence(3, 3, 0.01), Headline.SKILL, "Only 1.0% of random"),
        (evidence(9, 9, 0.01, decisions=11), Headline.TOO_SHORT, "11 decisions"),
        (evidence(3, 3, 0.01, years=2.9), Headline.TOO_SHORT, "2.9 years"),
        (evidence(3, 3, 0.05), Headline.RANKING_WORKS, "5.0% of random"),
        (evidence(3, 1, 0.01, "small companies"), Headline.TILT, "favour small companies"),
        (evidence(0, np.nan, 0.01, "low volatility"), Headline.TILT, "favour low volatility"),
        (evidence(3, 1, 0.01), Headline.INCONCLUSIVE, "between 0.010 and 0.050"),
        (evidence(1, 3, 0.5, "low beta"), Headline.INCONCLUSIVE, "disagree"),
        (evidence(2.1, 2.1, 0.01, decisions=12), Headline.INCONCLUSIVE, "not reliably"),
        (evidence(1, 1, 0.5, "low beta"), Headline.NO_EVIDENCE, "0.030 is ruled out; a smaller one could have been"),
        (evidence(np.nan, np.nan, np.nan), Headline.NO_EVIDENCE, "no Sharpe ratio"),
    ],
)
def test_the_headlines(small_result, found, headline, words):
    judged = verdict(found, None, small_result.figures, small_result.decisions, 0.9)
    assert judged.text.startswith(headline) and words in judged.text
    assert judged.skill == (headline is Headline.SKILL)


def test_the_verdict_names_what_weakens_the_result(small_result):
    assert "simulated" in small_result.metrics["verdict"]["text"]
    market = small_market()
    undated = market.fundamentals.drop_duplicates(["ticker", "period_end"]).assign(filed=pd.NaT)
    data = replace(market, membership=None, fundamentals=undated.astype({"filed": "M8[ns]"}))
    text = backtester.run(Noise(), data).metrics["verdict"]["text"]
    assert "no membership table" in text and "100% of filings are undated" in text

    decisions = small_result.decisions.copy()
    for coverage, words in ((0.5, "1 decision used only for training (down to 50%"), (0.8999, "(down to 89.9%")):
        decisions.loc[0, "coverage"] = coverage
        assert words in verdict(evidence(0, 0, 1), None, small_result.figures, decisions, 0.9).text


def test_overlapping_periods_widen_the_error():
    assert 2.7 < Estimate.of([0.2, 0.2, 0.1, 0.1, 0, 0, 0, 0, 0.1, 0.1, 0.2, 0.2], overlap=1).t < 3.4


def test_the_error_is_newey_and_west_s():
    from statsmodels.regression.linear_model import OLS

    values = np.convolve(np.random.default_rng(0).normal(size=104), np.ones(5), "valid")
    fit = OLS(values, np.ones(100)).fit(cov_type="HAC", cov_kwds={"maxlags": 4, "use_correction": True})
    assert Estimate.of(values).error == pytest.approx(fit.bse[0])


def test_an_ic_of_the_detectable_size_is_found_four_times_in_five():
    noise = np.random.default_rng(0).normal(0, 0.1, (500, 60))
    size = np.mean([Estimate.of(row).detectable for row in noise])
    assert 0.75 < np.mean([Estimate.of(row + size).passes for row in noise]) < 0.85
    assert np.mean([Estimate.of(row).passes for row in noise]) < 0.04


def test_a_sector_bet_is_not_taken_for_skill():
    gains = dict(zip("ABCDEF", [0.10, 0.12, 0.14, 0.16, -0.04, -0.02], strict=True))
    prices = closes(days=70, **{name: [1, 1, 1 + gain] for name, gain in gains.items()})
    companies = pd.DataFrame({"ticker": list(gains), "sector": ["tech"] * 4 + ["utilities"] * 2})
    scores = pd.DataFrame({"date": prices.index[0], "ticker": list(gains), "score": [9, 8, 7, 6, 4, 3]})
    signal = backtester.run(scores, Dataset.from_frames(prices, companies=companies)).metrics["signal"]
    assert (signal["rank_ic"], signal["specific_ic"]) == pytest.approx((0.371, -1), abs=5e-4)
    assert signal["tilt"] == "sectors, tech above all"


def foresight(market, noise):
    """Each month's scores are the next month's returns, and `noise` times as much noise."""
    starts = market.adj_close.groupby(market.adj_close.index.to_period("M")).head(1)
    returns = starts.shift(-1) / starts - 1
    return returns + noise * returns.stack().std() * np.random.default_rng(0).normal(size=returns.shape)


def test_an_ic_too_steady_to_be_true_is_called_a_leak_on_real_data():
    market = backtester.simulate_market(signal=0, companies=200, years=8)
    for simulated in (True, False):
        result = backtester.run(foresight(market, 8), replace(market, simulated=simulated), rebalance="monthly")
        assert result.metrics["signal"]["rank_ic"] < 0.15
        assert ("this steady" in result.metrics["verdict"]["text"]) != simulated


def test_a_ranking_that_its_top_spoils_is_shown_by_a_wider_book():
    market = backtester.simulate_market(signal=0, companies=200, years=5)
    scores = foresight(market, 5)
    worst = foresight(market, 0).rank(axis=1) <= 3
    judged = backtester.run(
        scores.mask(worst, 9), market, rebalance="monthly", portfolio={"top": 2, "exit_fraction": 1}
    )
    assert judged.figures.verdict.headline == Headline.RANKING_WORKS
    assert "The top fifth, at equal weights, would have" in judged.figures.verdict.text


def test_a_bare_tilt_has_no_specific_ic():
    class Small(Strategy):
        def score(self, past):
            return -past.ratios["market_cap"]

    signal = backtester.run(Small(), small_market()).metrics["signal"]
    assert (signal["specific_ic"], signal["tilt"]) == (None, "small companies")
