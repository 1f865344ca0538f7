import numpy as np
import pandas as pd
import pytest

from backtester.report import charts


@pytest.mark.parametrize("count", [40, 5000])
def test_shading_counts_every_day(count):
    days = pd.bdate_range("2005-01-03", periods=count)
    regimes = pd.Series(np.random.default_rng(0).choice(["calm", "rally", "selloff"], count), days)
    shares = charts.regime_shares(regimes)
    lengths = np.diff(days.searchsorted(shares.index, "right"), prepend=0)
    assert len(shares) == min(count, charts.STRIPES)
    assert shares.mul(lengths, axis=0).sum().to_dict() == pytest.approx(regimes.value_counts().to_dict())

    values = pd.DataFrame({"strategy": np.linspace(1000, 2000, count)}, days)
    chart = charts.growth(values, regimes=regimes)
    assert list(chart.legend) == ["Strategy", "Rally", "Selloff"]
    assert "<image" not in chart.svg  # a browser shrinks a picture by dropping its columns
    assert chart.svg.count('id="ytick') == charts.growth(values).svg.count('id="ytick')
