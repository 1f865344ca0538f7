"""Three formulas stand in for libraries that take longer to import than a cached run takes. They must agree."""

import numpy as np
import pandas as pd
import pytest
from arch.bootstrap import StationaryBootstrap
from kit import closes
from sklearn.metrics import adjusted_rand_score
from statsmodels.regression.linear_model import OLS

from backtester.evaluation.attribution import HAC_LAGS, attribution
from backtester.evaluation.decisions import agreement
from backtester.evaluation.intervals import MEAN_BLOCK_DAYS, SAMPLES, intervals, resampled_sums


def test_resampling_draws_the_days_that_arch_draws():
    values = np.random.default_rng(0).normal(size=(300, 2))
    expected = StationaryBootstrap(MEAN_BLOCK_DAYS, values, seed=7).apply(lambda days: days.sum(axis=0), SAMPLES)
    np.testing.assert_allclose(resampled_sums(values, 7), expected, atol=1e-10)


def test_a_draw_with_the_day_of_ruin_loses_everything():
    equity = closes(strategy=[*np.linspace(100, 120, 100), 0], equal_weight=np.linspace(100, 150, 200))
    low, high = intervals(equity, np.zeros(199), 0).cagr
    assert low == -1
    assert high > 0


def test_attribution_is_that_of_statsmodels():
    random = np.random.default_rng(0)
    factors = pd.DataFrame(random.normal(0, 0.01, (400, 2)), pd.bdate_range("2020-01-02", periods=400), ["a", "b"])
    own = factors @ [0.8, -0.3] + np.convolve(random.normal(0, 0.01, 402), [1, 0.5, 0.3], "valid")
    returns = pd.DataFrame({"strategy": own, "equal_weight": factors["a"]})
    equity = (1 + returns.reindex(pd.bdate_range("2020-01-01", periods=401), fill_value=0)).cumprod()
    found = attribution(equity, np.zeros(400), factors)
    fit = OLS(own, factors.assign(alpha=1.0)).fit(cov_type="HAC", cov_kwds={"maxlags": HAC_LAGS})
    assert [found.loadings["a"].t, found.loadings["b"].t, found.alpha_t] == pytest.approx(list(fit.tvalues))
    assert (found.loadings["a"].value, found.r_squared) == pytest.approx((fit.params["a"], fit.rsquared))


@pytest.mark.parametrize(("companies", "groups"), [(1, 1), (2, 2), (5, 1), (6, 50), (40, 3), (400, 12)])
def test_stability_is_scikit_learns_adjusted_rand_index(companies, groups):
    random = np.random.default_rng(companies)
    for _ in range(10):
        first = pd.Series(random.integers(groups, size=companies))
        second = first.mask(random.random(companies) < 0.4, random.integers(groups + 1, size=companies))
        assert agreement(first, second) == pytest.approx(adjusted_rand_score(first, second))
