import pandas as pd
import pytest

from backtester import InputError
from backtester.output import save_files, without_guards


def listing(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != ".backtester"}


def test_a_folder_that_is_not_ours_is_refused(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        save_files(tmp_path, {"report.html": "ours"}, "run")
    assert listing(tmp_path) == {"report.html": "mine"}


def test_our_earlier_files_go_and_the_user_s_stay(tmp_path):
    save_files(tmp_path, {"a.txt": "old", "b.txt": "old"}, "run")
    (tmp_path / "notes.txt").write_text("mine")
    save_files(tmp_path, {"a.txt": "new"}, "run")
    assert listing(tmp_path) == {"a.txt": "new", "notes.txt": "mine"}
    with pytest.raises(InputError, match=r"notes\.txt was not written by backtester"):
        save_files(tmp_path, {"notes.txt": "ours"}, "run")


def test_another_kind_of_output_is_not_replaced(tmp_path):
    save_files(tmp_path, {"a.txt": "a run"}, "run")
    with pytest.raises(InputError, match="run output"):
        save_files(tmp_path, {"b.txt": "a sweep"}, "sweep")


def test_a_failure_leaves_what_was_there(tmp_path):
    save_files(tmp_path / "old", {"a.txt": "old"}, "run")
    for name in ("old", "new"):
        with pytest.raises(ValueError, match="JSON"):
            save_files(tmp_path / name, {"a.txt": "new", "b.json": {"x": float("nan")}}, "run")
    assert [path.name for path in tmp_path.iterdir()] == ["old"]
    assert listing(tmp_path / "old") == {"a.txt": "old"}


def test_text_never_becomes_a_formula_and_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame({"=head": ["=1+1", "+A", "-B", "@C", " =D", "'=E", "'F", "G=H"], "n": -1.5})
    save_files(tmp_path, {"t.csv": table}, "run")
    saved = pd.read_csv(tmp_path / "t.csv")
    assert saved["'=head"].tolist() == ["'=1+1", "'+A", "'-B", "'@C", "' =D", "''=E", "'F", "G=H"]
    assert saved["n"].tolist() == [-1.5] * 8
    assert without_guards(saved["'=head"]).tolist() == table["=head"].tolist()
