"""Files as their publishers give them."""

import gzip
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest

import backtester
from backtester import Dataset, InputError
from backtester.data.series import read_closes
from backtester.tables import cells

PRICES = pd.DataFrame(10.0, pd.bdate_range("2024-01-02", periods=6), ["AAA", "BBB", "CCC.B", "DDD"])
CLOSES = "observation_date,INDEX\n2024-01-01,\n2024-01-02,5\n2024-01-03,6\n"
FRENCH = "Notes, with, more, commas, than, columns\n\n,Mkt-RF,SMB,RF\n"
FRENCH += "20240102, -0.70, 0.20, 0.020\n20240103, 1.10,-99.99, 0.020\n"


def dataset_with(folder, **texts):
    PRICES.to_csv(folder / "prices.csv")
    for name, text in texts.items():
        (folder / f"{name}.csv").write_text(text)
    return Dataset.read(folder)


def spells(dataset):
    return [" ".join(str(cell)[:10] for cell in row) for row in dataset.membership.to_numpy()]


def test_packed_text_reads_as_plain_and_faults_name_the_packed_file(tmp_path, monkeypatch):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLOSES.encode()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("in/a.csv", CLOSES)
        archive.writestr("__MACOSX/._a.csv", "x")
    for name in ("a.csv.gz", "a.zip"):
        assert read_closes(tmp_path / name)["INDEX"].tolist() == [5, 6]
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("b.csv", CLOSES)
    (tmp_path / "cut.gz").write_bytes(gzip.compress(CLOSES.encode())[:-9])
    (tmp_path / "row.gz").write_bytes(gzip.compress(CLOSES.encode() + b"2024-01-04,1,2\n"))
    for name, message in {"a.zip": " holds 2 files", "cut.gz": " cannot be unpacked", "row.gz": ", row 5"}.items():
        with pytest.raises(InputError, match=name + message):
            read_closes(tmp_path / name)
    monkeypatch.setattr(cells, "MAX_TEXT_BYTES", 10)
    with pytest.raises(InputError, match="unpacks to over the limit"):
        read_closes(tmp_path / "a.csv.gz")


def test_quotes_may_leave_off_volume(tmp_path):
    (tmp_path / "q.csv").write_text("Date,Open,Close,Volume\n2024-01-02,1,2\n2024-01-03,3,4,500\n")
    assert read_closes(tmp_path / "q.csv")["close"].tolist() == [2, 4]


def test_french_factors_are_percent_and_give_the_rate(tmp_path):
    dataset = dataset_with(tmp_path, factors=FRENCH + "\nCopyright 2024 Some One\n")
    assert list(dataset.factors) == ["market", "smb"]
    np.testing.assert_allclose(dataset.factors, [[-0.007, 0.002], [0.011, np.nan]])
    np.testing.assert_allclose(dataset.market["risk_free"], 0.0504)
    assert Dataset.read(dataset.save(tmp_path / "saved")).fingerprint == dataset.fingerprint
    assert dataset_with(tmp_path, market="date,risk_free\n2024-01-02,0.03\n").market["risk_free"].tolist() == [0.03]
    assert dataset_with(tmp_path, factors="date,Mkt-RF\n2024-01-02,0.007\n").factors["mkt_rf"].tolist() == [0.007]


@pytest.mark.parametrize("form", [",".join, " ".join, list, str])
def test_lists_of_members_become_spells(form):
    lists = [form(names) for names in (["AAA", "BBB"], ["AAA"], ["BBB", "AAA"])]
    membership = pd.DataFrame({"date": PRICES.index[:3], "tickers": lists})[::-1]
    found = spells(Dataset.from_frames(PRICES, membership=membership))
    assert found == ["AAA 2024-01-02 NaT", "BBB 2024-01-02 2024-01-03", "BBB 2024-01-04 NaT"]
    with pytest.raises(InputError, match="Keep one row per date"):
        Dataset.from_frames(PRICES, membership=membership.assign(date="2024-01-02"))


@pytest.mark.real_data
def test_the_forms_of_tables(shared, tmp_path):
    forms = shared.parent / "forms"
    shutil.copy(forms / "french-factors/F-F_Research_Data_Factors_daily.CSV", tmp_path / "factors.csv")
    shutil.copy(forms / "membership-snapshots/components.csv", tmp_path / "membership.csv")
    dataset = dataset_with(tmp_path)
    assert dataset.factors.iloc[0].to_dict() == pytest.approx({"market": -0.007, "smb": 0.002, "hml": 0.008})
    np.testing.assert_allclose(dataset.market["risk_free"], [0.0504] * 6)
    assert spells(dataset) == [
        *("AAA 2024-01-02 NaT", "BBB 2024-01-02 2024-01-04", "BBB 2024-01-08 NaT"),
        *("CCC.B 2024-01-02 2024-01-08", "DDD 2024-01-04 NaT"),
    ]
    (tmp_path / "factors.csv").unlink()
    shutil.copy(forms / "french-factors/market.csv", tmp_path)
    assert "multiply it by 2.52" in backtester.check(tmp_path).faults[0]


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("fred-observation-date/NASDAQCOM.csv", (78, 9140.211, 9296.865)),
        ("stooq/^idx_d.csv", (80, 98.46, 78.37)),
        ("stooq/aaa.us.txt", (80, 98.46, 78.37)),
    ],
)
def test_the_forms_of_closes(shared, name, expected):
    closes = read_closes(shared.parent / "forms" / name).squeeze()
    assert (len(closes), closes.iloc[0], closes.iloc[-1]) == expected
