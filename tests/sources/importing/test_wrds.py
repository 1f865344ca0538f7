import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
from kit import command, snapshot

import backtester
from backtester import Dataset, InputError
from backtester.sources.importing.wrds import pieces

LEGACY = """PERMNO,date,PRC,RET,VOL,CFACSHR,DLSTCD,DLRET
1,20240102,10,C,5,2,,
1,20240103,-11,0.1,-99,2,,
1,20240104,0,-99,,2,,
1,20240105,6.6,B,7,1,100,A
2,20240102,20,0.5,1,1,,
2,20240103,10,-0.5,1,1,552,S
3,20240102,5,,1,1,,
3,20240103,5,0,1,1,233,1.5
4,20240104,5,,1,1,,
"""
FUNDQ = "gvkey,tic,datadate,fqtr,rdq,datafmt,cshoq,oancfy\n"
LINKS = "gvkey,lpermno,linktype,linkprim,linkdt,linkenddt\n"


@pytest.fixture
def wrds(tmp_path):
    def imported(*texts, **options):
        paths = [tmp_path / f"{n}.csv" for n in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return backtester.import_data("wrds", paths, tmp_path / "out", **options).dataset

    return imported


def test_legacy_codes_gaps_and_delistings(wrds):
    data = wrds(LEGACY)
    np.testing.assert_allclose(data.adj_close["1"], [1, 1.1, np.nan, 1.32])
    np.testing.assert_allclose(data.volume["1"], [5, np.nan, np.nan, 7])
    assert data.splits.to_numpy().tolist() == [["1", pd.Timestamp("2024-01-05"), 2]]
    assert data.delistings.set_index("ticker")["return"].to_dict() == {"2": -0.3, "3": 0}
    assert data.adj_close["3"].dropna().tolist() == [1, 1, 2.5]


def test_ciz_counts_a_delisting_once_and_a_member_to_its_last_day(wrds):
    data = wrds(
        "PERMNO,DlyCalDt,DlyDelFlg,DlyPrc,DlyRet,DlyCumFacShr\n1,2024-01-02,N,10,,1\n1,2024-01-03,N,8,-0.2,1\n"
        "1,2024-01-03,N,8,-0.2,1\n1,2024-01-04,Y,4,-0.5,1\n2,2024-01-04,N,3,,1\n",
        "PERMNO,DelistingDt,DelRet\n1,2024-01-03,-0.5\n9,2024-01-03,-1\n",
        "PERMNO,MbrStartDt,MbrEndDt\n1,2020-01-02,2024-01-03\n",
    )
    assert data.adj_close["1"].dropna().tolist() == [1, 0.8]
    assert data.delistings.to_numpy().tolist() == [["1", pd.Timestamp("2024-01-04"), -0.5]]
    assert data.membership["end"].tolist() == [pd.Timestamp("2024-01-04")]


def test_quarters_come_from_the_year_to_date_through_sound_links(wrds):
    reports = wrds(
        LEGACY,
        FUNDQ + "007,X,20221231,1,20230201,STD,1,10\n007,X,20230331,2,,STD,1,25\n007,X,20230331,2,,PRE_AMENDS,1,99\n"
        "007,X,20230930,4,20231101,STD,1,70\n007,X,20231231,1,20240201,STD,1,5\n8,Y,20231231,1,20240201,STD,1,5\n",
        LINKS + "7,1,LC,P,20000101,E\n7,2,LC,J,20000101,E\n8,,NR,C,20000101,E\n8,3,LU,P,20000101,20100101\n",
    ).fundamentals
    assert set(reports["ticker"]) == {"1"}
    np.testing.assert_allclose(reports["operating_cash_flow"], [10e6, 15e6, np.nan, 5e6])
    assert reports["shares"].tolist() == [1e6, 1e6, 1e6, 2e6]  # the split came before the last release


def test_compustat_joins_a_dataset_in_place_but_replaces_nothing_there(wrds, tmp_path):
    prices = pd.DataFrame({"X": 1.0}, pd.bdate_range("2024-01-02", periods=3))
    Dataset.from_frames(prices, name="Mine").save(out := tmp_path / "out")
    fundq = FUNDQ + "7,X,20221231,1,20230201,STD,1,10\n"
    assert (wrds(fundq, onto=out).name, len(Dataset.read(out).fundamentals)) == ("Mine", 1)
    with pytest.raises(InputError, match="would be lost"):
        wrds(fundq, onto=out)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([LEGACY + "4,20240105,abc,0,1,1,,\n"], "row 11.*not a number"),
        ([LEGACY + "4,20240104,6,,1,1,,\n"], "two different"),
        ([LEGACY + "4,20240105,6,-20,1,1,,\n"], "as decimals"),
        ([LEGACY.partition("\n")[0] + "\n"], "no prices"),
        (["a,b\n1,2\n"], "no table from WRDS"),
        ([FUNDQ + "7,X,20221231,1,,STD,1,10\n"], "--onto"),
        ([LEGACY, FUNDQ + "7,X,20221231,1,,STD,1,10\n"], "link table"),
    ],
)
def test_bad_input_writes_nothing(wrds, tmp_path, texts, message):
    with pytest.raises(InputError, match=message):
        wrds(*texts)
    assert not (tmp_path / "out").exists()


def test_pieces_give_the_same_data_and_row_numbers(wrds, monkeypatch):
    whole = wrds(LEGACY).fingerprint
    monkeypatch.setattr(pieces, "PIECE_BYTES", 60)
    assert wrds(LEGACY).fingerprint == whole
    with pytest.raises(InputError, match=r"0\.csv, row 11"):
        wrds(LEGACY + "4,20240105,abc,0,1,1,,\n")


def test_the_command_unpacks_archives(wrds, tmp_path):
    (folder := tmp_path / "download").mkdir()
    (folder / "a.csv.gz").write_bytes(gzip.compress(LEGACY.encode()))
    with zipfile.ZipFile(folder / "b.zip", "w") as archive:
        archive.writestr("b.csv", "permno,start,ending\n1,20200102,20240105\n")
    assert "PERMNO" in command("import", "wrds", folder, "--out", tmp_path / "data").stdout
    data = Dataset.read(tmp_path / "data")
    assert data.adj_close.equals(wrds(LEGACY).adj_close) and len(data.membership) == 1


@pytest.mark.real_data
def test_the_crsp_form(wrds, shared):
    data = wrds((shared.parent / "forms/crsp/dsf.csv").read_text())
    assert [data.adj_close[t].dropna().tolist() for t in data.adj_close] == [[1, 1.02, 1.02, 1.02], [1, 0.8], [1, 1.04]]
    assert data.raw_close["90001"].tolist() == [100, 102, 51, 50.49]
    assert data.splits.to_numpy().tolist() == [["90001", pd.Timestamp("2024-01-04"), 2]]
    assert data.delistings.to_numpy().tolist() == [["90002", pd.Timestamp("2024-01-04"), -0.3]]
    assert snapshot(data, "2024-01-05").ratios["market_cap"]["90001"] == pytest.approx(50.49 * 2e6)


@pytest.mark.real_data
def test_the_compustat_form_beside_own_prices(wrds, shared, tmp_path):
    days = pd.bdate_range("2024-01-02", "2024-03-08")
    pd.DataFrame({"date": days, "ticker": "AAA", "adj_close": 100, "raw_close": 100}).to_csv(own := tmp_path / "p.csv")
    ratios = snapshot(wrds((shared.parent / "forms/compustat/fundq.csv").read_text(), onto=own), "2024-03-06").ratios
    expected = {"market_cap": 1e9, "earnings_yield": 0.04, "free_cash_flow_yield": 0.036}
    assert ratios.loc["AAA", list(expected)].to_dict() == pytest.approx(expected)
