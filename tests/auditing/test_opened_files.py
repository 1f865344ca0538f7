import sqlite3
import zoneinfo
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet
import pytest
from kit import small_market

import backtester
from backtester.auditing.opened_files import noting_files
from backtester.runtime.cache import Cache

TABLE = pd.DataFrame({"a": [1.0, 2.0]})


def write_database(path):
    with closing(sqlite3.connect(path)) as database:
        TABLE.to_sql("a", database)


@pytest.fixture(autouse=True)
def no_replay(monkeypatch):
    monkeypatch.setattr("backtester.auditing.checks.why_no_replay", lambda: "not needed")


@pytest.mark.parametrize(
    ("write", "read"),
    [
        (TABLE.to_csv, pd.read_csv),
        (TABLE.to_parquet, pd.read_parquet),
        (lambda path: np.save(path, TABLE), np.load),
        (TABLE.to_csv, lambda path: pyarrow.csv.read_csv(path)),
        (TABLE.to_parquet, lambda path: pyarrow.parquet.read_table(source=path)),
        (TABLE.to_parquet, lambda path: pyarrow.parquet.ParquetFile(path).read()),
        (write_database, lambda path: sqlite3.connect(path).close()),
        (write_database, lambda path: sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True).close()),
    ],
)
def test_a_reader_is_seen(tmp_path, write, read):
    write(path := tmp_path / "my data.npy")
    with noting_files(files := set()):
        read(path)
    assert files == {str(path.resolve())}


def test_code_logs_time_zones_and_the_cache_are_no_data(tmp_path):
    Cache().put("key", 1)
    (tmp_path / "log.txt").touch()
    with noting_files(files := set()):
        Path(__file__).read_text()
        (tmp_path / "log.txt").write_text("scored")
        zoneinfo.ZoneInfo.no_cache("Asia/Tokyo")
        assert Cache().get("key") == 1
    assert files == set()


def test_files_opened_at_any_stage_are_named_and_are_no_finding(cli, tmp_path):
    small_market().save(tmp_path / "data")
    for name in ("import", "init", "score"):
        TABLE.to_csv(tmp_path / f"{name}.csv")
    (tmp_path / "reader.py").write_text(
        "import backtester, pandas as pd\n"
        "pd.read_csv('import.csv')\n"
        "class Reader(backtester.Strategy):\n"
        "    def __init__(self):\n"
        "        pd.read_csv('init.csv')\n"
        "    def score(self, past):\n"
        "        pd.read_csv('score.csv')\n"
        "        return past.ratios['net_margin']\n"
    )
    code, output, _ = cli("audit", "reader.py", "--data", "data", "--jobs", "2")
    names = ", ".join(str(tmp_path.resolve() / f"{name}.csv") for name in ("import", "init", "score"))
    assert code == 0 and f"cannot vouch for {names}:" in output and "No leak found" not in output


def test_a_table_of_scores_is_not_vouched_for():
    closes = small_market().adj_close
    report = backtester.audit(closes.pct_change(21), small_market())
    assert report.passed and "cannot vouch for the table of scores" in repr(report)
