"""The factor library's archives, as recorded."""

import pytest

from backtester.sources import factors
from backtester.sources.store import Store, now
from backtester.sources.web import Client


@pytest.mark.real_data
@pytest.mark.parametrize("month", ["202407", "202603"])
def test_the_recorded_archives_give_six_whole_factors(services, shared, out, month):
    for name in factors.ARCHIVES:
        recorded = shared / f"recordings/french/{month}_{name}.zip"
        services.routes[f"/french{factors.FOLDER}/{name}.zip"] = recorded.read_bytes()
    store = Store(out, "test", now())
    store.update("Factors", factors.downloads(Client(), store))
    table = factors.factors_table(store).loc["2000":]
    assert table.shape[1] == 6 and table.notna().all(axis=None)
    assert f"{table.index[-1]:%Y%m}" == month
    assert table.loc["2020-03-16", "market"] == pytest.approx(-0.12, abs=0.0005)
