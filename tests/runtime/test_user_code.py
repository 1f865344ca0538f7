import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from kit import Noise, command, small_market

import backtester
from backtester import InputError
from backtester.runtime.context import Context
from backtester.scoring.loading import load_strategy

IDEA = """
import pandas, backtester
{}
class Idea(backtester.Strategy):
    def score(self, past):
        return pandas.Series({}, past.universe)
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def level(path, jobs=1):
    return backtester.backtest(path, small_market(), jobs=jobs).scores["score"].unique().tolist()


@pytest.mark.parametrize("file", ["helpers.py", "helpers/__init__.py"])
@pytest.mark.parametrize("jobs", [1, 2])
def test_the_helper_beside_the_strategy_wins(tmp_path, monkeypatch, file, jobs):
    idea = IDEA.format("import helpers", "helpers.LEVEL")
    write(tmp_path, {"helpers.py": "LEVEL = 1", f"v2/{file}": "LEVEL = 2", "v2/idea.py": idea})
    monkeypatch.syspath_prepend(tmp_path)
    assert level(tmp_path / "v2/idea.py", jobs) == [2]
    theirs = __import__("helpers")
    assert level(tmp_path / "v2/idea.py", jobs) == [2]
    assert sys.modules.pop("helpers") is theirs and theirs.LEVEL == 1


@pytest.mark.parametrize("name", ["random", "colorsys", "numpy"])
def test_a_helper_named_like_a_library_is_refused_only_if_imported(tmp_path, name):
    files = {"idea.py": IDEA.format(f"from {name} import LEVEL", "LEVEL"), "other.py": IDEA.format("", 3)}
    write(tmp_path, {f"{name}.py": "LEVEL = 1", **files})
    with pytest.raises(InputError, match=rf"{name}\.py has the name of a standard or installed module"):
        level(tmp_path / "idea.py")
    assert level(tmp_path / "other.py") == [3]


@pytest.mark.parametrize(("method", "jobs"), [(None, 2), ("spawn", 1), ("spawn", 2)])
def test_a_strategy_may_have_a_pool_of_its_own(tmp_path, method, jobs):
    pooled = (
        "import multiprocessing\ndef square(x): return x * x\ndef total():\n"
        f"    with multiprocessing.get_context({method!r}).Pool(1) as pool: return sum(pool.map(square, [1, 2]))"
    )
    write(tmp_path, {"idea.py": IDEA.format(pooled, "total()")})
    small = ["--set", "demo.companies=20", "--set", "demo.years=2", "--set", "start=2024-06-01"]
    done = command("run", tmp_path / "idea.py", *small, "--jobs", jobs, "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert backtester.Result.load(tmp_path / "out").scores["score"].unique().tolist() == [5]


def test_a_strategy_can_be_pickled_from_many_threads():
    strategy, interval = load_strategy({"use": Noise}, Context()), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as threads:
            pickles = list(threads.map(pickle.dumps, [strategy] * 400))
    finally:
        sys.setswitchinterval(interval)
    assert all(b"default_rng" in data for data in pickles)  # the code went along
