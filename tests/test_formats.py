"""What a release stored must open in every later one. The samples are invented, and are never regenerated."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import backtester

FORMATS = Path(__file__).with_name("formats")


def holds_all_of(loaded, stored):
    if isinstance(stored, dict):
        return all(holds_all_of(loaded[key], value) for key, value in stored.items())
    return loaded == stored


def test_dataset_format_1():
    dataset = backtester.Dataset.read(FORMATS / "dataset-1")
    assert dataset.name == "Format 1"
    assert dataset.adj_close.loc["2020-03-03", "AAA"] == 10.5 and dataset.raw_close.loc["2020-03-02", "AAA"] == 20
    assert dataset.fundamentals[["months", "revenue", "moat"]].to_numpy().tolist() == [[3, 100, 7], [12, 900, 2]]
    tables = (
        dataset.membership,
        dataset.splits,
        dataset.delistings,
        dataset.companies,
        dataset.market,
        dataset.factors,
    )
    assert [table.shape for table in tables] == [(2, 3), (1, 3), (1, 3), (2, 4), (2, 3), (1, 1)]


def test_dataset_format_2():
    dataset = backtester.Dataset.read(FORMATS / "dataset-2")
    assert dataset.fundamentals[["months", "revenue"]].to_numpy().tolist() == [[6, 40], [6, 60]]
    assert dataset.volume["AAA"].tolist() == [1200, 0]
    assert dataset.sectors["sector"].tolist() == ["Mining", "Energy"]
    assert dataset.sectors["date"].astype(str).tolist() == ["2019-01-01", "2020-03-03"]
    assert dataset.daily["short_interest"].tolist() == [0.04, 0.05]
    assert dataset.daily["known"].astype(str).tolist() == ["2020-03-02", "2020-03-09"]


def test_a_dataset_is_saved_in_the_lowest_format_that_holds_it(tmp_path):
    old, new = (backtester.Dataset.read(FORMATS / name) for name in ("dataset-1", "dataset-2"))
    assert old.fingerprint == "b20dab8683339c6d"  # saved results hold it
    for n, (dataset, version) in enumerate(
        [(old, 1), (replace(old, sectors=new.sectors), 2), (replace(new, sectors=None, volume=None, daily=None), 2)]
    ):
        folder = dataset.save(tmp_path / str(n))
        assert f"format = {version}" in (folder / "dataset.toml").read_text()
        assert backtester.Dataset.read(folder).fingerprint == dataset.fingerprint


def test_result_format_2():
    result = backtester.Result.load(FORMATS / "result-2")
    assert holds_all_of(result.metrics, json.loads((FORMATS / "result-2" / "metrics.json").read_text()))
    assert b"class Momentum" in result.source["strategies/momentum.py"]
    again = backtester.rerun(result, jobs=1).result
    assert again.source == result.source and again.holdings["ticker"].tolist() == result.holdings["ticker"].tolist()


def test_result_format_1():
    result = backtester.Result.load(FORMATS / "result-1")
    assert result.equity["strategy"].iloc[-1] == pytest.approx(result.metrics["strategy"]["final_value"])
    assert result.scores["date"].nunique() == result.holdings["date"].nunique() == result.metrics["decisions"] == 2
    assert holds_all_of(result.metrics, json.loads((FORMATS / "result-1" / "metrics.json").read_text()))
    assert result.metrics["baseline"]["cagr"] == result.metrics["equal_weight"]["cagr"]
    assert len(result.trades) > 3 and "Peer groups" in result.report()
    assert backtester.compare(result, result).table["sharpe"][0] == pytest.approx(result.metrics["strategy"]["sharpe"])
