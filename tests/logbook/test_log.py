import io
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from kit import small_market

import backtester
from backtester.backtesting.provenance import Provenance
from backtester.config import Config
from backtester.logbook.reveals import count_reveal
from backtester.logbook.tries import Try, record

IDEA = """
import backtester

class Idea(backtester.Strategy):
    history_days = 20

    def score(self, snapshot):
        return {}snapshot.prices.iloc[-1] / snapshot.prices.iloc[-20]
"""
WRITERS = """
import multiprocessing, os
from test_log import invented, record
from backtester.logbook import tries

def write(number):
    if number == 4:
        add = tries._add
        tries._add = lambda *given: (add(*given), os.kill(os.getpid(), 9))
    together.wait()
    for n in range(10):
        record([invented(10 * number + n)], "shared")

forking = multiprocessing.get_context("fork")  # so that the imports are paid for once
together = forking.Barrier(9)
writers = [forking.Process(target=write, args=[number]) for number in range(9)]
for each in writers:
    each.start()
print([each.join() or each.exitcode for each in writers])
"""


def invented(seed, mean=0.0):
    dates = pd.date_range("2005", periods=80, freq="QS")
    noise = np.random.default_rng(seed).normal(0, 0.1, len(dates))
    provenance = Provenance(format=2, versions={}, data="d", data_hash="h", simulated=False, seed=0, fast=False)
    ics = pd.Series((noise - noise.mean()) / noise.std() * 0.1 + mean, dates)
    return Try("run", "idea", f"seed = {seed}", {"idea.py": b""}, provenance, dates[0].date(), dates[-1].date(), ics)


@pytest.fixture(autouse=True)
def log_file(tmp_path, monkeypatch):
    monkeypatch.setenv("BACKTESTER_LOG", str(tmp_path / "log"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "log" / "log.sqlite"


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """A folder of invented data that does not say so."""
    folder = tmp_path_factory.mktemp("real") / "data"
    replace(small_market(), name="plain", simulated=False).save(folder)
    return str(folder)


def idea(sign=""):
    Path("idea.py").write_text(IDEA.format(sign))
    return "idea.py"


def test_an_edit_is_a_new_try_and_a_repeat_is_not(real):
    first, second, again = (backtester.run(idea(sign), real, jobs=1).metrics for sign in ("", "-", ""))
    assert [(each["search"]["number"], each["search"]["tries"]) for each in (first, second, again)] == [
        (1, 1),
        (2, 2),
        (1, 2),
    ]
    assert again | {"search": None} == first | {"search": None}
    assert backtester.log()["rank_ic"].tolist() == [first["signal"]["rank_ic"], second["signal"]["rank_ic"]]


def test_sweep_trials_and_signals_count_and_a_run_of_a_trial_repeats_it(real):
    sweep = backtester.sweep(idea(), {"portfolio.top": [3, 5]}, data=real, jobs=1)
    assert sweep.metrics["search"]["tries"] == 2
    assert "repeats try" in backtester.run("idea.py", real, jobs=1, portfolio={"top": 3}).figures.search.text
    assert "try 3 of 3" in repr(backtester.signal("idea.py", data=real, beyond=[], jobs=1))
    assert backtester.log()["kind"].tolist() == ["sweep", "sweep", "signal"]


def test_simulated_data_and_a_log_that_is_off_record_nothing(real, log_file, monkeypatch):
    assert "search" not in backtester.run(idea(), small_market(), jobs=1).metrics
    assert backtester.log().empty
    monkeypatch.setenv("BACKTESTER_LOG", "off")
    assert "search" not in backtester.run(idea(), real, jobs=1).metrics
    assert not log_file.exists()


def test_a_search_of_unrelated_ideas_overturns_a_narrow_pass_and_says_so_first(small_result):
    assert not record([invented(0, mean=0.026)], None, claims_skill=True).overturns
    record([invented(seed) for seed in range(1, 40)], None)
    standing = record([invented(0, mean=0.026)], None, claims_skill=True)
    assert standing.overturns
    assert standing.p_value > 0.3
    figures = small_result.figures.model_copy(update={"search": standing})
    result = replace(small_result, figures=figures)
    for text in (repr(result), result.report()):
        assert text.index("The search overturns") < text.index(figures.verdict.headline[:20])
    assert record([invented(0, mean=0.026)], "another").tries == 1


@pytest.mark.parametrize("damage", ["not a database", "a file for a folder", "a later format"])
def test_a_log_that_cannot_be_written_costs_a_note_and_is_left_alone(log_file, damage):
    if damage == "a later format":
        record([invented(0)], None)
        with closing(sqlite3.connect(log_file)) as log:
            log.execute("PRAGMA user_version = 99")
    else:
        log_file = log_file.parent if damage == "a file for a folder" else log_file
        log_file.parent.mkdir(exist_ok=True)
        log_file.write_text("my notes " * 200)
    before = log_file.read_bytes()
    assert record([invented(1)], None).text.startswith("This try was not counted.")
    assert log_file.read_bytes() == before


def test_eight_writers_at_once_and_a_kill_during_a_write_lose_no_other_entry():
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path])}
    endings = subprocess.check_output([sys.executable, "-c", WRITERS], env=environment, timeout=120)
    assert json.loads(endings) == [-9 if n == 4 else 0 for n in range(9)]
    assert backtester.log("shared")["number"].tolist() == list(range(1, 81))


def test_the_command_lists_shows_draws_and_forgets(cli, real, log_file):
    name = "O'Neil <b>"
    assert cli("run", idea("-"), "--data", real, "--set", f"project={name}", "--jobs", "1")[0] == 0
    assert json.loads(Path("reports/idea/metrics.json").read_text())["search"]["project"] == name
    record([invented(0)], None)
    assert cli("cache", "clear")[0] == 0
    assert "1 try in O'Neil" in cli("log", "--project", name, "--sort", "sharpe")[1]
    assert "2 tries in 2 projects" in cli("log", "--all")[1]
    assert "return -snapshot" in cli("log", "show", "1")[1]
    assert "no entry 7" in cli("log", "show", "7")[2]
    assert "CAGR" in cli("log", "show", "2")[1]
    assert cli("log", "page", "--project", name)[0] == 0
    assert "<b>" not in Path("reports/log/report.html").read_text()
    assert cli("log", "forget", "--project", name, "--yes")[0] == 0
    assert backtester.log(everything=True)["id"].tolist() == [2]


def test_a_log_of_format_1_opens_whole(log_file):
    log_file.parent.mkdir()
    with closing(sqlite3.connect(log_file)) as log:
        log.executescript((Path(__file__).parents[1] / "formats" / "log-1.sql").read_text())
    assert backtester.log("sample")["rank_ic"].tolist() == pytest.approx([0.02])
    assert record([invented(0, mean=0.02)], "sample").tries == 1
    assert record([invented(1)], "sample").number == 2


def test_every_kind_of_try_reruns_by_its_id_after_the_file_is_gone(cli, real):
    backtester.run(idea("-"), real, jobs=1)
    backtester.sweep(idea(), {"portfolio.top": [3, 5]}, data=real, jobs=1)
    backtester.signal("idea.py", data=real, beyond=[], jobs=1)
    Path("idea.py").unlink()
    assert [backtester.rerun(each, jobs=1).differences for each in backtester.log()["id"].to_numpy()] == [[]] * 4
    assert cli("rerun", "1", "--jobs", "1")[0] == 0
    assert len(backtester.log()) == 4


def test_other_figures_make_a_new_try_though_config_and_source_are_the_same():
    assert [record([invented(0, mean)], None).tries for mean in (0.01, 0.02, 0.01)] == [1, 2, 2]


def test_a_folders_project_can_be_named_by_any_path_to_it(tmp_path):
    record([invented(0)], None)
    assert len(backtester.log(f"../{tmp_path.name}/")) == 1


def test_reveals_are_counted_and_kept_with_the_tries_that_saw_their_dates(cli, real):
    days = small_market().adj_close.index
    sealed = ["--data", real, "--jobs", "1", "--set", f"holdout={days[-200].date()}"]
    assert cli("run", idea(), *sealed)[0] == cli("reveal", "idea.py", *sealed)[0] == 0
    assert cli("run", "idea.py", *sealed[:4])[0] == cli("reveal", "idea.py", *sealed)[0] == 0
    saved = [json.loads(Path("reports", name, "metrics.json").read_text()) for name in ("idea-reveal", "idea-reveal-2")]
    assert [(each["reveals"], each["tries_that_saw"]) for each in saved] == [(1, 0), (2, 1)]
    assert "but that of reveal" in cli("rerun", "reports/idea-reveal")[2]
    assert cli("log")[1].partition("2 reveals")[2].count(str(days[-200].date())) == 2


def test_a_project_of_reveals_alone_is_listed_and_not_forgotten_unasked(cli, monkeypatch):
    count_reveal(Config(project="sealed", holdout="2020-01-01"), simulated=False)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert cli("log", "forget", "--project", "sealed")[0] == 1
    assert "2020-01-01" in cli("log", "--project", "sealed")[1]
    assert "2020-01-01" not in cli("log")[1]
    assert cli("log", "forget", "--project", "sealed", "--yes")[0] == 0
    assert "2020-01-01" not in cli("log", "--all")[1]


def test_tries_are_numbered_as_they_were_asked_for_and_the_best_is_judged(real):
    for project, tops in (("rising", [3, 5]), ("falling", [5, 3])):
        sweep = backtester.sweep(idea(), {"portfolio.top": tops}, data=real, jobs=1, project=project)
        assert backtester.log(project)["name"].tolist() == [f"idea portfolio.top={top} seed=0" for top in tops]
        assert tops[sweep.figures.search.number - 1] == sweep.figures.best["portfolio.top"]
    for project, names in (("one way", ["reversal", "size"]), ("the other", ["size", "reversal"])):
        study = backtester.signal(*names, data=real, beyond=[], jobs=1, project=project, rebalance="quarterly")
        assert backtester.log(project)["name"].tolist() == names
        assert names[study.figures.search.number - 1] == study.signals["signal"][0]


def test_a_simulated_best_is_not_judged_and_the_real_tries_still_count():
    real = invented(0)
    simulated = replace(real, provenance=real.provenance.model_copy(update={"simulated": True}))
    assert record([real, simulated], None, best=1) is None
    assert len(backtester.log()) == 1
