"""The folder, sharadar and simfin importers, on small files."""

import zipfile

import pandas as pd
import pytest

import backtester
from backtester.errors import InputError

YAHOO = "Date,Close,Adj Close,Volume\n2024-01-02,100,98,5\n2024-01-03,null,null,null\n2024-01-04,101,99,5\n"
STOOQ = "Date,Open,High,Low,Close,Volume\n2024-01-02,1,1,1,10\n2024-01-03,1,1,1,11,5\n"
SEP = (
    "ticker,date,close,volume,closeadj,closeunadj\n"
    "A,2024-03-04,50,1000,49,100\nA,2024-03-05,50,1000,49,50\nA,2024-03-06,50,1000,49,50\n"
)
SF1 = "ticker,dimension,datekey,reportperiod,netinc,sharesbas,sharefactor,fxusd\n"
INCOME = "Ticker;Currency;Fiscal Period;Report Date;Publish Date;Restated Date;Shares (Basic);Net Income\n"
SHARE_PRICES = "Ticker;Date;Close;Adj. Close\nA;2024-03-04;100;98\nA;2024-03-05;100;98\n"


@pytest.fixture
def bring(tmp_path):
    def bring(kind, files, **options):
        (tmp_path / "in").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / "in" / name).write_text(text)
        return backtester.import_data(kind, tmp_path / "in", tmp_path / "out", **options).dataset

    return bring


def test_yahoo_close_is_not_as_traded_and_an_index_is_no_stock(bring):
    data = bring("folder", {"NA.csv": YAHOO, "brk-b (1).csv": YAHOO, "^GSPC.csv": YAHOO, "x.txt": ""})
    assert data.adj_close.to_dict("list") == {"BRK-B": [98, 99], "NA": [98, 99]}
    assert data.raw_close is None
    assert data.volume is None


def test_tiingo_gives_closes_as_traded_and_splits(bring):
    text = "date,close,volume,adjClose,adjVolume,splitFactor\n2024-01-02,100,5,49,10,1.0\n2024-01-03,50,8,49,8,2.0\n"
    data = bring("folder", {"A.csv": text})
    assert (data.raw_close["A"].tolist(), data.volume["A"].tolist()) == ([100, 50], [5, 8])
    assert data.splits.to_numpy().tolist() == [["A", pd.Timestamp("2024-01-03"), 2]]


def test_yfinance_header_rows(bring):
    text = "Price,Close,Volume\nTicker,A,A\nDate,,\n2024-01-02,10,5\n2024-01-03,11,5\n"
    assert bring("folder", {"saved.csv": text}).adj_close.to_dict("list") == {"A": [10, 11]}


def test_plain_closes_are_taken_at_the_users_word(bring):
    assert bring("folder", {"a_us_d.csv": STOOQ}, without_dividends=True).adj_close.to_dict("list") == {"A": [10, 11]}


@pytest.mark.parametrize(
    ("kind", "files", "message"),
    [
        ("folder", {"A.csv": YAHOO, "b_us_d.csv": STOOQ}, "b_us_d.csv .* --without-dividends"),
        ("folder", {"A.csv": YAHOO, "A (1).csv": YAHOO}, "both A"),
        ("folder", {"A.csv": YAHOO.replace("99", "-99")}, "A.csv, row 4"),
        ("folder", {"A.csv": "date,close,splitFactor\n2024-01-02,1,1\n"}, "no 'adj_close'"),
        ("sharadar", {"a.csv": YAHOO}, "no table of this vendor"),
        ("sharadar", {"a.csv": SEP, "b.csv": SF1 + "A,MRQ,2023-12-31,2023-12-31,1,1,1,1\n"}, "dimension ARQ"),
        ("sharadar", {"a.csv": SEP, "b.csv": "date,action,ticker,note\n2024-03-06,current,A,\n"}, "survivors"),
        ("simfin", {"a.csv": INCOME + "A;USD;9M;2023-09-30;2023-11-01;;1;1\n"}, "'9M'"),
    ],
)
def test_bad_input_writes_nothing(bring, tmp_path, kind, files, message):
    with pytest.raises(InputError, match=message):
        bring(kind, files)
    assert not (tmp_path / "out").exists()


def test_sharadar_undoes_splits_and_converts_receipts(bring):
    reports = (
        "A,ARQ,2024-02-15,2023-12-31,80,400,0.5,8\nA,ARQ,2024-03-05,2023-12-31,88,400,0.5,8\n"
        "A,MRQ,2023-12-31,2023-12-31,99,400,0.5,8\nA,ART,2024-02-15,2023-12-31,320,400,0.5,8\n"
    )
    data = bring("sharadar", {"a.csv": SEP, "b.csv": SF1 + reports})
    assert data.fundamentals[["net_income", "shares"]].to_numpy().tolist() == [[10, 100], [11, 200]]
    assert data.splits.to_numpy().tolist() == [["A", pd.Timestamp("2024-03-05"), 2]]
    assert data.volume["A"].tolist() == [500, 1000, 1000]


def test_sharadar_rounding_is_no_split(bring):
    rows = "A,2024-03-04,0.031,1,0.031,3.149\nA,2024-03-05,0.032,1,0.032,3.151\n"
    assert bring("sharadar", {"a.csv": SEP.splitlines(True)[0] + rows}).splits.empty


def test_sharadar_members_and_companies_from_an_archive(tmp_path):
    changes = "2001-01-02,removed,B,\n2000-01-03,added,C,\n2002-01-02,removed,C,\n2003-01-02,added,C,\n"
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("1.csv", SEP + "Z,2024-03-04,1,1,1,1\n")
        archive.writestr("2.csv", f"date,action,ticker,note\n{changes}2024-03-06,current,A,\n2024-03-06,current,C,\n")
        rows = "SEP,1,A,Alpha,Energy,edgar?CIK=0000000042\nSF1,1,A,Alpha,Energy,edgar?CIK=0000000042\n"
        archive.writestr("3.csv", "table,permaticker,ticker,name,sector,secfilings\n" + rows)
        archive.writestr("4.csv", "date,action,ticker,value\n2024-03-05,split,A,2\n")
    done = backtester.import_data("sharadar", tmp_path / "all.zip", tmp_path / "out")
    assert done.dataset.membership.to_csv(index=False, header=False).split() == [
        "A,2000-01-03,",
        "B,2000-01-03,2001-01-02",
        "C,2000-01-03,2002-01-02",
        "C,2003-01-02,",
    ]
    assert done.dataset.companies.to_numpy().tolist() == [["A", "Alpha", "Energy", "42"]]
    assert list(done.dataset.adj_close) == ["A"]
    assert "4.csv" in done.assumed[0]


def test_simfin_dates_each_statement_by_its_restatement(bring):
    income = "A;USD;Q3;2023-09-30;2023-11-01;2024-03-01;10;7\n;USD;Q3;2023-09-30;2023-11-01;;1;1\n"
    foreign = "B;CNY;Q3;2023-09-30;2023-11-01;;1;1\n"
    balance = INCOME.replace("Net Income", "Total Assets") + "A;USD;Q3;2023-09-30;2023-11-01;2023-11-01;10;900\n"
    data = bring("simfin", {"a.csv": INCOME + income + foreign, "b.csv": balance, "c.csv": SHARE_PRICES})
    rows = data.fundamentals[["ticker", "filed", "months", "net_income", "total_assets"]]
    assert rows.to_csv(index=False, header=False).split() == ["A,2023-11-01,3,,900.0", "A,2024-03-01,3,7.0,"]


def test_simfin_trailing_years_and_sectors(bring):
    files = {
        "us-income-ttm.csv": INCOME + "A;USD;Q3;2023-09-30;2023-11-01;;10;7\n",
        "a.csv": SHARE_PRICES,
        "b.csv": "Ticker;SimFinId;Company Name;IndustryId\nA;1;Alpha;100001\n",
        "c.csv": "IndustryId;Industry;Sector\n100001;Oil;Energy\n",
    }
    data = bring("simfin", files)
    assert data.fundamentals["months"].tolist() == [12]
    assert data.companies[["name", "sector"]].to_numpy().tolist() == [["Alpha", "Energy"]]
