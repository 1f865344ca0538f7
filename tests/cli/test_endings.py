import io
from pathlib import Path

import pytest
from kit import small_market

import backtester
from backtester.api.request import Request
from backtester.cli.destination import claim, default_folder


def test_each_source_keeps_a_default_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study.toml").touch()
    expected = {
        "a/study.toml": "a-study",
        "b/study.toml": "b-study",
        "c/b/study.toml": "b-study-2",
        "study.toml": "study",
        str(tmp_path / "study.toml"): "study",
        "study.py": "study-2",
        "a/idea.toml": "idea",
        "b/idea.toml": "b-idea",
        "two.py:A": "two-A",
        "two.py:B": "two-B",
        "demo": "demo",
    }
    for source, name in 2 * list(expected.items()):
        folder = default_folder("run", source)
        assert folder == Path("reports", name)
        folder.mkdir(parents=True, exist_ok=True)
        claim(folder, source)


def test_a_title_names_the_class():
    assert [Request.of(each, None, None, {}).name for each in ("x.py.d/two.py:A", "two.py")] == ["two:A", "two"]


def test_a_name_that_the_terminal_cannot_show(cli, monkeypatch):
    small_market().adj_close["SIM00"].to_csv("日経.csv")
    terminal = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr("sys.stdout", terminal)
    assert cli("regimes", "日経.csv", "--k", "2")[0] == 0
    assert rb"\u65e5" in terminal.buffer.getvalue()


@pytest.mark.parametrize(("error", "words"), [(MemoryError(), "Out of memory"), (KeyError("x"), "BACKTESTER_DEBUG")])
def test_any_failure_is_one_message(cli, monkeypatch, error, words):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(backtester, "run", fail)
    code, _, errors = cli("run")
    assert (code, errors.count("\n")) == (2, 1) and words in errors


@pytest.mark.parametrize("key", ["portfolio.capital", "portfolio.top", "strategy.model_settings.n_estimators"])
def test_absurd_numbers_are_refused_by_name(cli, key):
    code, _, errors = cli("run", "demo", "--set", f"{key}={10**308}")
    assert (code, errors.count("\n")) == (2, 1) and key in errors
