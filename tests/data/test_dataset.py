from dataclasses import replace

import pandas as pd
import pytest

from backtester.data.dataset import Dataset
from backtester.data.schema import ITEMS
from backtester.errors import InputError

FILES = {
    "prices.csv": "date,ticker,adj_close,raw_close\n2020-01-02,NA,1.5,3\n2020-01-03,BRK.B,2,\n",
    "fundamentals.csv": "ticker,period_end,filed,Revenues,PE Ratio,cik,form\n"
    "NA,12/31/2019,02/03/2020,(5),inf,7,10-K\nBRK.B,12/31/2019,,7,12.5,8,10-K\n",
    "membership.csv": "ticker,start,end\nNA,2019-01-01\nBRK.B,2019-01-01,9999-12-31\n",
    "splits.csv": "ticker,date,ratio\nNA,2020-01-03,2\n",
    "delistings.csv": "ticker,date,return\nNA,2020-01-03,-30%\n",
    "companies.csv": "ticker,cik\nNA,0000320193\nBRK.B,320193.0\nC,0\n",
    "market.csv": "date,risk_free\n2020-01-03,0.02\n2019-01-02,0.01\n",
    "factors.csv": "date,Size\n2020-01-02,0.001\n",
    "dataset.toml": 'format = 1\nname = "Tiny"\nsimulated = true\n',
}


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_every_table_takes_its_canonical_form(folder):
    dataset = Dataset.read(folder)
    reports = dataset.fundamentals
    assert list(reports) == ["ticker", "period_end", "filed", "months", *ITEMS, "pe_ratio"]
    assert reports[["months", "revenue", "pe_ratio"]].fillna(0).to_numpy().tolist() == [[3, 7, 12.5], [3, -5, 0]]
    assert reports["filed"].tolist() == [pd.NaT, pd.Timestamp("2020-02-03")]
    assert dataset.raw_close.fillna(0).to_dict("list") == {"BRK.B": [0, 0], "NA": [3, 0]}
    assert dataset.membership["end"].isna().tolist() == [True, True]
    assert dataset.delistings["return"].tolist() == [-0.3]
    assert dataset.companies["cik"].fillna("?").tolist() == ["320193", "?", "320193"]
    assert dataset.market.to_dict("list") == {"risk_free": [0.01, 0.02]}
    assert dataset.factors.to_dict("list") == {"size": [0.001]}
    assert (dataset.name, dataset.simulated) == ("Tiny", True)


def test_the_fingerprint_follows_content_and_not_form(folder):
    dataset = Dataset.read(folder)
    again = Dataset.read(dataset.save(folder / "copy"))
    assert (again.fingerprint, again.name, again.simulated) == (dataset.fingerprint, "Tiny", True)
    tables = ("fundamentals", "membership", "splits", "delistings", "companies", "market", "factors", "raw_close")
    backwards = {name: getattr(dataset, name).iloc[::-1, ::-1] for name in tables}
    assert Dataset.from_frames(dataset.adj_close[::-1], **backwards).fingerprint == dataset.fingerprint
    for name in (*tables, "adj_close"):
        assert replace(dataset, **{name: getattr(dataset, name)[1:]}).fingerprint != dataset.fingerprint
    assert replace(dataset, adj_close=dataset.adj_close * 2).fingerprint != dataset.fingerprint


def test_a_dataset_shares_no_memory_with_its_frames():
    prices = pd.DataFrame({"A": [1.0, 2.0]}, pd.bdate_range("2020-01-02", periods=2))
    dataset = Dataset.from_frames(prices)
    prices.iloc[0, 0] = 9
    assert dataset.adj_close["A"].tolist() == [1, 2]
    assert dataset.membership is dataset.raw_close is None


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("fundamentals.csv", "ticker,period_end,revenu\nNA,2019-12-31,1", "'revenu'.*'revenue'"),
        ("fundamentals.csv", "ticker,period_end,roe\nNA,2019-09-30,1\nNA,2019-12-31,tbd", "row 3.*'tbd'"),
        ("fundamentals.csv", "ticker,period_end,months,cash\nNA,2019-12-31,9,1", "not 3, 6 or 12"),
        ("fundamentals.csv", "ticker,period_end,cash\nNA,2019-12-31,1\nNA,2019-12-31,2", "row 3.*row 2"),
        ("fundamentals.csv", "ticker,period_end,filed,cash\nNA,2019-12-31,2019-12-30,1", "before period_end"),
        ("fundamentals.csv", "ticker,period_end,cash\nNA US,2019-12-31,1", "none of its tickers"),
        ("membership.csv", "ticker,start,end\nNA,2019-01-01,\nBRK-B,2019-01-01,", "'BRK-B' is 'BRK.B'"),
        ("membership.csv", "ticker,start,end\nNA,2019-01-01,2018-01-01", "before its start"),
        ("membership.csv", "ticker,start\nNA,2019-01-01", "no 'end' column"),
        ("membership.csv", "ticker,start,end\n", "no members"),
        ("companies.csv", "ticker,sector\nNA,Energy\nBRK.B,energy", "letter case"),
        ("companies.csv", "ticker,cik\nNA,1.09E+06", "lost digits"),
        ("splits.csv", "ticker,date,ratio\nNA,2020-01-03,0", "above 0"),
        ("delistings.csv", "ticker,date,return\nNA,2020-01-03,-30", "-1 or more"),
        ("market.csv", "date,risk_free\n2020-01-02,1.55", "1.55 on 2020-01-02.*percent"),
        ("market.csv", "date,SPY\n2020-01-02,300", "none of the columns"),
        ("factors.csv", "date,size\n2020-01-02,0.4", "percent"),
        ("prices.parquet", "", "Remove one"),
        ("dataset.toml", "format = 3", "format 3.*Upgrade"),
        ("dataset.toml", "simulted = true", "Did you mean 'simulated'"),
    ],
)
def test_a_fault_names_its_file_and_cause(folder, name, text, message):
    (folder / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        Dataset.read(folder)


@pytest.mark.parametrize(
    ("name", "message"),
    [("memberships.csv", "would not be read"), ("membership.parquet", "cannot"), ("membership.xlsx", "cannot")],
)
def test_a_misnamed_table_is_not_passed_over(folder, name, message):
    (folder / "membership.csv").rename(folder / name)
    with pytest.raises(InputError, match=f"{name} {message}"):
        Dataset.read(folder)


def test_the_fingerprint_follows_an_edit_in_place(folder):
    dataset = Dataset.read(folder)
    seen = {dataset.fingerprint}
    dataset.adj_close.iloc[0, 0] = 123.0
    seen.add(dataset.fingerprint)
    dataset.fundamentals["revenue"] *= 2
    assert len(seen | {dataset.fingerprint}) == 3
