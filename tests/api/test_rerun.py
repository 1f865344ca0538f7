import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import backtester
from backtester import InputError, Result
from backtester.api.rerun import Original, repeat

SMALL = {"demo": {"companies": 20, "years": 3}, "portfolio": {"top": 3}, "jobs": 1}
FORMATS = Path(__file__).parents[1] / "formats"
STRATEGY = """
import backtester

class Mine(backtester.Strategy):
    def score(self, past):
        from parts.sign import SIGN
        return SIGN * past.prices.iloc[-1]
"""


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home/parts").mkdir(parents=True)
    files = {"mine.py": STRATEGY, "parts/sign.py": "from .one import SIGN", "parts/one.py": "SIGN = 1", "other.py": ""}
    for name, text in files.items():
        (tmp_path / "home" / name).write_text(text)
    return tmp_path / "home"


@pytest.fixture
def saved(home, tmp_path):
    return backtester.run(home / "mine.py", **SMALL).save(tmp_path / "out")


def original_of(result, **changes):
    return replace(Original("old", result.config, result.source, result.figures.provenance, result.metrics), **changes)


def test_a_rerun_matches_after_an_edit_and_after_deletion(home, saved, cli):
    assert set(Result.load(saved).source) == {"mine.py", "parts/sign.py", "parts/one.py"}
    (home / "parts/one.py").write_text("SIGN = -1")
    edited = backtester.run(home / "mine.py", **SMALL)
    assert edited.figures.provenance.source_hash != Result.load(saved).figures.provenance.source_hash
    assert backtester.rerun(saved, jobs=1).matches
    shutil.rmtree(home)
    code, output, _ = cli("rerun", str(saved), "--jobs", "2")
    assert code == 0 and "the figures match" in output and "Changed" not in output


def test_other_data_are_named_and_exit_1(saved, tmp_path, cli):
    other = backtester.simulate_market(companies=20, years=3, seed=5).save(tmp_path / "data")
    code, output, _ = cli("rerun", str(saved), "--data", str(other), "--jobs", "1")
    assert code == 1 and "Changed data" in output and "Changed code" not in output


def test_loading_runs_no_code_and_refuses_edited_source(home, tmp_path):
    (home / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\n{STRATEGY}")
    result = backtester.run(home / "mine.py", **SMALL)
    folder = result.save(tmp_path / "out")
    (tmp_path / "ran").unlink()
    backtester.compare(folder, folder)
    assert not (tmp_path / "ran").exists()
    (folder / "source/parts/one.py").write_text("SIGN = 2")
    with pytest.raises(InputError, match="source/"):
        Result.load(folder)
    assert Result.load(result.save(folder)).source == result.source
    assert (folder / "changed-1/source/parts/one.py").read_text() == "SIGN = 2"


@pytest.mark.parametrize("name", ["momentum", "reversal", "blend"])
def test_a_built_in_runs_from_its_saved_files(name):
    result = backtester.run(name, "demo", **SMALL)
    assert repr(backtester.rerun(result, jobs=1)) == f"{name}: the figures match."
    broken = result.source | {"strategies/__init__.py": b"raise ValueError('the saved copy')"}
    with pytest.raises(backtester.StrategyError, match="the saved copy"):
        repeat(original_of(result, source=broken), None, 1, True)


def test_a_script_is_read_only_as_far_as_its_own_run(home, tmp_path):
    (home / "go.py").write_text(f"{STRATEGY}\nbacktester.run(Mine(), **{SMALL}).save({str(tmp_path / 'out')!r})")
    subprocess.run([sys.executable, home / "go.py"], check=True)
    shutil.rmtree(home)
    os.utime(tmp_path / "out/metrics.json", (0, 0))
    assert backtester.rerun(tmp_path / "out", jobs=1).matches
    assert (tmp_path / "out/metrics.json").stat().st_mtime == 0


def test_a_changed_table_of_scores_is_named(saved, tmp_path):
    scores = Result.load(saved).scores[["date", "ticker", "score"]]
    scores.to_csv(tmp_path / "given.csv", index=False)
    folder = backtester.run(tmp_path / "given.csv", "demo", **SMALL).save(tmp_path / "table")
    assert backtester.rerun(folder, jobs=1).matches
    scores.assign(score=-scores["score"]).to_csv(tmp_path / "given.csv", index=False)
    outcome = backtester.rerun(folder, jobs=1)
    assert not outcome.matches and list(outcome.changed) == ["code"]


def test_only_the_figures_kept_are_compared_and_versions_are_named(saved):
    result = Result.load(saved)
    older = result.figures.provenance.model_copy(update={"versions": {"numpy": "1.0"}})
    figures = {"strategy": {"cagr": result.metrics["strategy"]["cagr"], "sharpe": 9.0}, "search": {"tries": 3}}
    outcome = repeat(original_of(result, provenance=older, figures=figures), None, 1, True)
    assert [each.figure for each in outcome.differences] == ["strategy.sharpe"]
    assert list(outcome.changed) == ["versions"]


def test_format_1_runs_todays_file_and_says_so():
    outcome = backtester.rerun(FORMATS / "result-1", jobs=1)
    assert "as it is today" in repr(outcome) and outcome.result.figures.provenance.source_hash
