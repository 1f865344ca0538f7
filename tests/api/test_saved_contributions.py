from pathlib import Path

import pandas as pd
import pytest
from kit import Scripted, closes, frame

import backtester
from backtester import Dataset, InputError, Result

FORMATS = Path(__file__).parents[1] / "formats"


def run(last):
    companies = frame("ticker name sector\nA Alpha 010\nB Beta 20")
    return backtester.run(
        Scripted(lines=["A B"]), Dataset.from_frames(closes(A=[1, 1, 2], B=[1, 1, last]), companies=companies)
    )


@pytest.fixture(scope="module")
def result():
    return run(3)


def test_the_table_loads_as_it_was_with_sectors_as_text(result, tmp_path):
    loaded = Result.load(result.save(tmp_path)).contributions
    pd.testing.assert_frame_equal(loaded, result.contributions)
    assert loaded["sector"].tolist() == ["010", "20"]


@pytest.mark.parametrize("checksums", [True, False])
@pytest.mark.parametrize("damage", ["missing", "cut", "cut in a line", "foreign"])
def test_a_damaged_table_is_refused(result, damage, checksums, tmp_path):
    path = result.save(tmp_path) / "contributions.csv"
    text = path.read_text()
    if damage == "missing":
        path.unlink()
    elif damage == "foreign":
        run(4).contributions.to_csv(path, index=False)
    else:
        path.write_text("".join(text.splitlines(keepends=True)[:-1]) if damage == "cut" else text[:-3])
    if not checksums:
        (tmp_path / ".backtester").unlink()
    with pytest.raises(InputError, match=r"contributions\.csv"):
        Result.load(tmp_path)


@pytest.mark.parametrize("name", ["result-1", "result-2"])
def test_a_result_saved_without_them_loads_and_saves(name, tmp_path):
    again = Result.load(Result.load(FORMATS / name).save(tmp_path))
    assert again.contributions is None and "profit" not in again.metrics
    assert not (tmp_path / "contributions.csv").exists()
