import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from backtester.cli.check import check as command
from backtester.data.checks.blemishes import blemishes
from backtester.data.checks.checkup import check
from backtester.data.dataset import Dataset
from backtester.errors import InputError

DAYS = pd.bdate_range("2020-01-01", periods=60)
STEADY = pd.Series(100 + np.arange(60) / 10, DAYS)
HALVED = STEADY.where(DAYS[30] > DAYS, STEADY / 2)
SPLIT = pd.DataFrame({"ticker": ["A"], "date": [DAYS[30]], "ratio": [2]})


def reports(*shares):
    ends = ["2019-09-30", "2019-12-31"]
    return pd.DataFrame({"ticker": "A", "period_end": ends, "filed": DAYS[[0, 40]], "shares": shares})


def invoke(*arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


@pytest.mark.parametrize(
    ("adjusted", "traded", "tables", "expected"),
    [
        (STEADY, HALVED, {"splits": SPLIT, "fundamentals": reports(10, 20)}, []),
        (HALVED, HALVED, {}, [("jump", 30)]),
        (STEADY, HALVED, {"fundamentals": reports(10, 20)}, [("split", 30), ("share count", 40)]),
        (STEADY, STEADY, {"splits": SPLIT}, [("split", 30)]),
        (STEADY, STEADY, {"fundamentals": reports(10, 0)}, [("share count", 40)]),
        (STEADY.clip(upper=105), STEADY, {}, [("stale price", 51)]),
        (STEADY.clip(upper=105.1), STEADY, {}, []),
    ],
)
def test_blemishes(adjusted, traded, tables, expected):
    dataset = Dataset.from_frames(adjusted.to_frame("A"), raw_close=traded.to_frame("A"), **tables)
    found = blemishes(dataset)
    assert list(zip(found["kind"], DAYS.get_indexer(found["date"]), strict=True)) == expected
    assert blemishes(dataset, ["other"]).empty


def test_check_lists_blemishes_and_gaps_and_then_every_fault(tmp_path):
    pd.DataFrame({"A": STEADY, "[red]B": HALVED}).to_csv(tmp_path / "prices.csv")
    spells = "".join(f"{ticker},2019-01-01,\n" for ticker in ("A", "[red]B", "DEAD"))
    (tmp_path / "membership.csv").write_text("ticker,start,end\n" + spells)
    reports(10, 10).to_csv(tmp_path / "fundamentals.csv")
    checkup, result = check(tmp_path), invoke(tmp_path)
    assert (checkup.without_prices, checkup.without_reports) == (["DEAD"], ["DEAD", "[red]B"])
    assert result.exit_code == 0
    assert "66.7%" in result.output
    assert "[red]B     2020-02-12  adj_close moves -50%" in result.output

    reports(10, 10).assign(filed="2019-10-01").to_csv(tmp_path / "fundamentals.csv")
    (tmp_path / "market.csv").write_text("date,risk_free\n2020-01-02,1.55\n")
    (tmp_path / "splits.csv").write_text("ticker,date\n")
    result = invoke(tmp_path)
    assert result.exit_code == 1
    for finding in ("A for 2019-12-31, filed 2019-10-01", "percent", "no 'ratio' column", "moves -50%"):
        assert finding in result.output


def test_a_folder_without_prices_is_a_fault_and_a_missing_one_is_bad_input(tmp_path):
    assert "has no prices.csv" in check(tmp_path).faults[0]
    with pytest.raises(InputError, match="does not exist"):
        check(tmp_path / "nowhere")


@pytest.mark.real_data
def test_the_reference_data_passes_with_its_known_blemishes(shared):
    checkup = check(shared / "sp500")
    assert checkup.passed
    assert checkup.coverage.loc[2008, "coverage"] == pytest.approx(0.96, abs=0.005)
    assert {"BSC", "MER"} <= set(checkup.without_prices)
    assert "NTAP" in set(checkup.blemishes.query("kind == 'share count'")["ticker"])
