from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from backtester import Dataset
from backtester.auditing.altered_future import scrambled
from backtester.data.cutting import cut_off
from backtester.data.simulated import simulate_market
from backtester.errors import InputError


def read(folder, text):
    (folder / "prices.csv").write_text(text)
    return Dataset.read(folder)


def test_volume_is_read_by_the_closes_decimal_mark_and_saved(tmp_path):
    dataset = read(
        tmp_path, "Date;Ticker;Adj Close;Volume\n2020-01-02;A;1,5;1.250\n2020-01-03;A;2;0\n2020-01-06;A;2;\n"
    )
    np.testing.assert_array_equal(dataset.volume["A"], [1250, 0, np.nan])
    assert Dataset.read(dataset.save(tmp_path / "saved")).fingerprint == dataset.fingerprint
    assert "format = 2" in (tmp_path / "saved" / "dataset.toml").read_text()


@pytest.mark.parametrize("cell", ["-5", "lots", "inf"])
def test_a_faulty_volume_column_is_left_out_and_named(tmp_path, cell):
    dataset = read(tmp_path, f"date,ticker,adj_close,volume\n2020-01-02,A,1,7\n2020-01-03,A,2,{cell}\n")
    assert dataset.volume is None and "row 3" in dataset.volume_fault


def test_wide_volume_is_checked_and_volume_can_be_a_ticker():
    prices = pd.DataFrame({"A": 1.0, "VOLUME": 2.0}, pd.bdate_range("2020-01-02", periods=2))
    assert Dataset.from_frames(prices, volume=0 * prices).volume.to_numpy().tolist() == [[0, 0], [0, 0]]
    with pytest.raises(InputError, match="no volume can be"):
        Dataset.from_frames(prices, volume=-prices)


def test_the_fingerprint_covers_volume_and_a_run_without_it_still_matches():
    dataset = simulate_market(companies=10, years=1)
    assert dataset.holds(replace(dataset, volume=None).fingerprint)
    for other in (replace(dataset, volume=None), replace(dataset, volume=2 * dataset.volume)):
        assert not other.holds(dataset.fingerprint)


def test_the_audit_alters_later_volume_only():
    dataset = simulate_market(companies=10, years=1)
    date = dataset.volume.index[50]
    changed = scrambled(dataset, date, 0).volume
    assert cut_off(dataset, date).volume.equals(dataset.volume[:date]) and changed[:date].equals(dataset.volume[:date])
    assert (changed.iloc[51:] != dataset.volume.iloc[51:]).all(axis=None)
