from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import backtester
from backtester import Dataset, InputError, snapshot
from backtester.auditing.altered_future import scrambled
from backtester.data.cutting import cut_off

PRICES = pd.DataFrame(10.0, pd.bdate_range("2024-01-01", "2024-01-19"), ["AAA", "BBB"])
DAILY = pd.DataFrame(
    [
        ("2023-12-01", "AAA", None, 9, None),  # before the prices
        ("2024-01-02", "AAA", None, 1, 0),
        ("2024-01-02", "AAA", "2024-01-04", 2, None),
        ("2024-01-05", "AAA", None, 3, None),
        ("2024-01-06", "AAA", None, 4, None),  # a Saturday
        ("2024-01-05", "AAA", "2024-01-10", 5, None),
        ("2024-01-03", "BBB", "2024-01-12", 6, 0),
        ("2024-01-03", "ZZZ", None, 7, None),
    ],
    columns=["date", "ticker", "known", "Short Interest", "flag"],
)
DATASET = Dataset.from_frames(PRICES, daily=DAILY, volume=PRICES.cumsum())


def seen(day, name="short_interest", dataset=DATASET, days=None):
    values = snapshot(dataset, f"2024-01-{day:02}").daily(name, days).stack().dropna()
    return {(date.day, ticker): value for (date, ticker), value in values.items()}


def test_a_value_stands_on_its_date_from_the_trading_day_after_it_is_known():
    assert seen(2) == {}
    assert seen(3) == seen(4) == {(2, "AAA"): 1}
    assert seen(5) == {(2, "AAA"): 2}
    assert seen(5, "flag") == {(2, "AAA"): 0}
    assert seen(8) == seen(12) == {(2, "AAA"): 2, (5, "AAA"): 4}
    assert seen(15) == seen(12) | {(3, "BBB"): 6}
    assert seen(2, "volume", days=1) == {(2, "AAA"): 20, (2, "BBB"): 20}


@pytest.mark.parametrize("name", ["short_interest", "volume"])
def test_days_gives_the_last_rows(name):
    past = snapshot(DATASET, "2024-01-15")
    assert past.daily(name).index.equals(past.prices.index)
    for days in range(1, 14):
        pd.testing.assert_frame_equal(past.daily(name, days), past.daily(name).iloc[-days:])
    assert past.earlier(4).daily(name).empty
    with pytest.raises(ValueError, match="1 or more"):
        past.daily(name, 0)


@pytest.mark.parametrize("day", [2, 4, 8, 12])
def test_the_audit_alters_all_that_is_not_yet_known_and_nothing_else(day):
    date = pd.Timestamp(2024, 1, day)
    cut, mixed = cut_off(DATASET, date), scrambled(DATASET, date, 0)
    assert seen(day, dataset=cut) == seen(day, dataset=mixed) == seen(day)
    later = DATASET.daily["known"] >= date
    assert len(cut.daily) == (~later).sum()
    assert (mixed.daily.iloc[:, 3:] != DATASET.daily.iloc[:, 3:])[later].all(axis=None)


def test_it_is_saved_as_format_2_and_hashed_apart(tmp_path):
    plain = Dataset.from_frames(PRICES)
    dataset = replace(plain, daily=DATASET.daily)
    assert "format = 2" in (dataset.save(tmp_path / "d") / "dataset.toml").read_text()
    assert Dataset.read(tmp_path / "d").fingerprint == Dataset.from_frames(PRICES, daily=DAILY[::-1]).fingerprint
    assert dataset.holds(plain.fingerprint)
    assert not Dataset.from_frames(PRICES, daily=DAILY.assign(flag=1)).holds(dataset.fingerprint)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"known": "2024-01-01"}, "before its date"), ({"known": None}, "Keep one row"), ({"volume": 1}, "so have the")],
)
def test_faults_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        Dataset.from_frames(PRICES, volume=PRICES, daily=DAILY.assign(**change))


def test_an_unrelated_daily_file_is_left_out_and_check_names_all_that_is_unused(tmp_path):
    files = {
        "prices.csv": "date,ticker,adj_close,open,volume\n2024-01-02,AAA,1,1,-5\n2024-01-03,AAA,1,1,5\n",
        "companies.csv": "ticker,name,City\nAAA,A,Oslo\n",
        "daily.csv": "chore,minutes\nwash,5\n",
        "scores.csv": "a,b\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    checkup = backtester.check(tmp_path)
    assert checkup.passed
    assert checkup.unused[:3] == ["scores.csv", "prices.csv: open", "companies.csv: City"]
    assert "is negative" in checkup.unused[3] and "has no 'ticker' column" in checkup.unused[4]
    with pytest.raises(ValueError, match=r"daily\.csv has no 'ticker'"):
        snapshot(tmp_path, "2024-01-03").daily("minutes")
    (tmp_path / "daily.csv").rename(tmp_path / "daily.txt")
    assert "daily.txt" in backtester.check(tmp_path).unused


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        ("Date,Close", "folder"),
        ("PERMNO,date", "wrds"),
        ("Ticker;SimFinId", "simfin"),
        ("dimension,datekey", "sharadar"),
    ],
)
def test_check_names_the_importer(tmp_path, header, kind):
    (tmp_path / "AAA.csv").write_text(f"{header}\n")
    assert f"backtester import {kind} " in backtester.check(tmp_path).faults[0]


def test_a_snapshot_is_of_the_last_trading_day():
    for date in ("2024-01-07", np.datetime64("2024-01-05"), pd.Timestamp("2024-01-06 23:00", tz="Asia/Tokyo")):
        assert snapshot(DATASET, date).date == pd.Timestamp("2024-01-05")
    assert len(snapshot("demo", "2020-06-30").ratios) > 100
    for date, message in {"2023-01-01": "before the first", "soon": "not a date", "01/02/2024": "day first"}.items():
        with pytest.raises(InputError, match=message):
            snapshot(DATASET, date)
