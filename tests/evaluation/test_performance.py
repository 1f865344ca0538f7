import empyrical
import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from backtester.evaluation import performance as metrics, spells
from backtester.evaluation.attribution import attribution
from backtester.evaluation.intervals import intervals


def curve(returns, start="2020-01-01"):
    return pd.Series(100 * np.cumprod([1, *1 + np.array(returns)]), pd.bdate_range(start, periods=len(returns) + 1))


def test_cagr_counts_calendar_years():
    values = pd.Series([100.0, 121.0], pd.to_datetime(["2019-12-31", "2021-12-31"]))
    assert metrics.performance(values).cagr == pytest.approx(0.0999, abs=5e-5)


@pytest.mark.parametrize(("rate", "expected"), [(0, 15.8745), (0.0252, 15.716)])
def test_sharpe_uses_252_days(rate, expected):
    assert metrics.performance(curve([0.02, 0, 0.01]), rate / 252).sharpe == pytest.approx(expected, abs=5e-4)


def test_the_capital_is_the_first_peak():
    assert metrics.performance(curve([-0.1, 0.05])).max_drawdown == pytest.approx(-0.1)


def test_sharpe_is_undefined_without_variance():
    assert np.isnan(metrics.performance(curve([0.001] * 500)).sharpe)


def test_metrics_agree_with_empyrical(small_result):
    equity, rate = small_result.equity.set_index("date"), 0.02 / 252
    returns, figures = equity.pct_change().dropna(), small_result.metrics["strategy"]
    own = returns["strategy"]
    a_year = len(own) / metrics.years(equity.index)
    expected = {
        "sharpe": empyrical.sharpe_ratio(own, rate),
        "sortino": empyrical.sortino_ratio(own, rate),
        "volatility": empyrical.annual_volatility(own),
        "max_drawdown": empyrical.max_drawdown(own),
        "cagr": empyrical.cagr(own, annualization=a_year),
        "calmar": empyrical.calmar_ratio(own, annualization=a_year),
        "hit_rate": (empyrical.aggregate_returns(own, "monthly") > 0).mean(),
    }
    assert {name: figures[name] for name in expected} == pytest.approx(expected, rel=1e-9)
    assert small_result.metrics["attribution"]["beta"] == pytest.approx(empyrical.beta(own, returns["benchmark"], rate))
    yearly = metrics.period_returns(equity["strategy"], "Y")
    assert yearly.tolist() == pytest.approx(empyrical.aggregate_returns(own, "yearly").tolist())


def test_rank_ic_is_spearman_s(small_result):
    first = small_result.scores["date"].iloc[0]
    scores = small_result.scores[small_result.scores["date"] == first].set_index("ticker")["score"]
    closes = small_result.dataset.adj_close.ffill().shift(-1).loc[small_result.scores["date"].unique()[:2]]
    paid = small_result.dataset.delistings.set_index("ticker").query("date <= @closes.index[1]")["return"]
    returns = (closes.iloc[1] / closes.iloc[0]).mul(1 + paid, fill_value=1) - 1
    ics = small_result.decisions.set_index("date")["rank_ic"]
    assert ics[first] == pytest.approx(spearmanr(scores, returns[scores.index]).statistic)
    assert small_result.metrics["signal"]["rank_ic"] == pytest.approx(ics.mean())


def test_at_the_break_even_cost_the_lead_is_gone(small_result):
    from kit import quick

    equity = quick(portfolio={"cost_bps": small_result.metrics["strategy"]["break_even_cost_bps"]}).equity.iloc[-1]
    assert equity["strategy"] == pytest.approx(equity["equal_weight"], rel=0.01)


def test_worst_drawdowns():
    values = curve([-0.1, 0.5, -0.2, -0.5, 0.1])
    days = values.index.date
    assert [dict(each) for each in spells.worst_drawdowns(values)] == [
        {"depth": pytest.approx(-0.6), "peak": days[2], "trough": days[4], "recovered": None},
        {"depth": pytest.approx(-0.1), "peak": days[0], "trough": days[1], "recovered": days[2]},
    ]


def test_only_covered_episodes_are_given():
    found = spells.episodes(curve([0.01] * 600).to_frame("strategy"))
    assert list(found) == ["2020 crash"]
    assert found["2020 crash"].strategy == pytest.approx(1.01**23 - 1)


def test_results_go_by_the_previous_day_s_regime():
    equity = curve([-0.1, 0.02, 0.0]).to_frame("strategy")
    found = spells.by_regime(equity, pd.Series(["calm", "selloff", "calm", "calm"]), np.zeros(3))
    assert found["selloff"].strategy.mean_return == pytest.approx(0.02)


def test_attribution_recovers_planted_loadings():
    market, size, noise = np.random.default_rng(0).normal(0, 0.01, (3, 3000))
    equity = pd.DataFrame(
        {"strategy": curve(0.0004 + 1.2 * market + 0.5 * size + 0.1 * noise), "benchmark": curve(market)}
    )
    found = attribution(equity, np.zeros(3000), pd.DataFrame({"market": market, "size": size}, equity.index[1:])).dump()
    assert (found["beta"], found["loadings"]["size"]["value"], found["alpha"]) == pytest.approx(
        (1.2, 0.5, 0.1), abs=0.02
    )
    assert found["alpha_t"] > 10


def test_intervals_have_the_textbook_width_and_pair_their_days():
    market, noise = np.random.default_rng(0).normal(0.0004, 0.01, (2, 2520))
    equity = pd.DataFrame({"strategy": curve(market + 0.05 * noise + 0.0002), "equal_weight": curve(market)})
    found = intervals(equity, np.zeros(2520), seed=0).dump()
    assert np.ptp(found["sharpe"]) == pytest.approx(2 * 1.96 / np.sqrt(10), rel=0.2)
    assert 0.04 < found["lead_over_equal_weight"]["cagr"][0] < found["lead_over_equal_weight"]["cagr"][1] < 0.09


def test_cash_with_a_day_of_negative_interest_has_no_calmar_ratio():
    cash = pd.Series([100, 100.01, 100.009, 100.02], pd.bdate_range("2020-01-01", periods=4))
    assert np.isnan(metrics.performance(cash).calmar)
