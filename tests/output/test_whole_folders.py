import errno
import itertools
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from kit import closes

import backtester
from backtester import Dataset, InputError, Result
from backtester.output import save_files
from backtester.output.folders import whole_files
from backtester.sources.assembly import publish

OLD, NEW = {"a.txt": "old a", "b.txt": "old b"}, {"a.txt": "new a", "c.txt": "new c"}
COMPANIES = pd.DataFrame({"ticker": ["A"], "sector": ["Tech"]})


class Killed(BaseException):
    pass


def fail_at(patch, step, killed):
    """Fail one change to the disk; after a kill, every later one too. Returns the count of changes."""
    steps = itertools.count()

    def failing(real):
        def call(*arguments, **keywords):
            now = next(steps)
            if killed and now >= step:
                raise Killed
            if now == step:
                raise PermissionError(errno.EACCES, "in use")
            return real(*arguments, **keywords)

        return call

    for name in ("replace", "mkdir", "rmdir", "unlink", "fsync"):
        patch.setattr(os, name, failing(getattr(os, name)))
    return steps


def seen(folder):
    return {name: path.read_text() for name, path in whole_files(folder, "").items()} if folder.exists() else {}


@pytest.mark.parametrize("killed", [True, False])
@pytest.mark.parametrize("before", [OLD, {}])
def test_a_failure_at_any_step_leaves_the_old_or_the_new(tmp_path, killed, before):
    notes, outcomes = {"notes.txt": "mine"} if before else {}, []
    for step in range(25):
        folder = tmp_path / str(step)
        if before:
            (save_files(folder, before, "run") / "notes.txt").write_text("mine")
        for _ in range(2):  # the second failure strikes the recovery from the first
            with pytest.MonkeyPatch.context() as patch, suppress(Killed, InputError):
                fail_at(patch, step, killed)
                save_files(folder, NEW, "run")
            outcomes.append([before | notes, NEW | notes].index(seen(folder)))
            if not killed:  # other programs see it whole too
                assert {path.name: path.read_text() for path in folder.glob("*.txt")} == seen(folder)
        save_files(folder, NEW, "run")
        assert seen(folder) == NEW | notes and len(list(folder.iterdir())) == len(NEW | notes) + 1
    assert set(outcomes) == {0, 1} and outcomes[-1] == 1


def test_a_dataset_reads_whole_after_a_kill_at_any_step(tmp_path):
    old = Dataset.from_frames(closes(A=[1, 2]), companies=COMPANIES, name="old")
    new = Dataset.from_frames(closes(A=[3, 4]), name="new")
    found = set()
    for step in range(22):
        old.save(tmp_path)
        with pytest.MonkeyPatch.context() as patch, suppress(Killed):
            fail_at(patch, step, killed=True)
            new.save(tmp_path)
        read = Dataset.read(tmp_path)
        found.add((read.name, read.fingerprint))
    assert found == {("old", old.fingerprint), ("new", new.fingerprint)}


def test_saving_leaves_the_parent_untouched(tmp_path):
    (tmp_path / "mount").mkdir()
    os.utime(tmp_path, (0, 0))
    save_files(tmp_path / "mount", NEW, "run")
    assert tmp_path.stat().st_mtime == 0


@pytest.mark.parametrize("command", ["run", "audit"])
def test_an_unwritable_folder_is_refused_before_the_work(cli, monkeypatch, command):
    def refuse(**_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    code, _, errors = cli(command, "nowhere.toml", "--out", "there")
    assert code == 2 and "Cannot write in there" in errors


@pytest.mark.parametrize("manifest", ["checksums", "names", "none"])
@pytest.mark.parametrize("name", ["equity.csv", "holdings.csv", "trades.csv", "scores.csv", "decisions.csv"])
def test_a_cut_result_is_refused_by_name_and_can_be_replaced(small_result, tmp_path, manifest, name):
    folder = shutil.copytree(Path(__file__).parents[1] / "formats/result-1", tmp_path / "run")
    if manifest != "none":
        (folder / ".backtester").write_text("\n".join(["run", *(path.name for path in folder.iterdir())]))
    if manifest == "checksums":
        small_result.save(folder)
    Result.load(folder)
    text = (folder / name).read_text()
    for cut in (text[:-3], text[: text.rindex("\n", 0, -1) + 1], ""):
        (folder / name).write_text(cut)
        with pytest.raises(InputError, match=name):
            backtester.compare(folder, folder)
    if manifest != "none":
        assert Result.load(small_result.save(folder)).metrics == small_result.metrics


def test_a_result_loads_without_its_dot_file_or_with_other_line_ends(small_result, tmp_path):
    equity = small_result.save(tmp_path) / "equity.csv"
    equity.write_bytes(equity.read_bytes().replace(b"\n", b"\r\n"))
    assert Result.load(tmp_path).equity.equals(small_result.equity)
    (tmp_path / ".backtester").unlink()
    assert Result.load(tmp_path).metrics == small_result.metrics


def test_an_edit_to_a_fetched_table_is_never_lost(cli):
    tables, folder = {"prices": closes(A=[1, 2]).reset_index(names="date"), "companies": COMPANIES}, Path("d")
    edit = "ticker,sector\nA,Mine\n"
    publish(tables, folder)
    (folder / "companies.csv").write_text(edit)
    with pytest.raises(InputError, match=r"companies\.csv.*check --accept"):
        Dataset.read(folder)
    publish(tables, folder)
    assert (folder / "changed-1/companies.csv").read_text() == edit

    (folder / "companies.csv").write_text(edit)
    assert "yours: companies.csv" in cli("check", "--accept", folder)[1]
    publish(tables, folder)
    assert Dataset.read(folder).companies["sector"].tolist() == ["Mine"]


def test_an_added_table_is_read_and_never_doubled(tmp_path):
    Dataset.from_frames(closes(A=[1, 2])).save(tmp_path)
    COMPANIES.to_csv(tmp_path / "companies.csv", index=False)
    with pytest.raises(InputError, match=r"companies\.csv was not written"):
        Dataset.read(tmp_path).save(tmp_path)
    assert Dataset.read(tmp_path).companies["sector"].tolist() == ["Tech"]


def test_a_cut_file_of_fetched_closes_is_refused(tmp_path):
    path = save_files(tmp_path, {"closes.csv": closes(A=[1], B=[2], C=[3]).reset_index()}, "fetch") / "closes.csv"
    path.write_text(path.read_text()[:-20])
    with pytest.raises(InputError, match=r"closes\.csv is not as it was saved"):
        backtester.comovement(path)
