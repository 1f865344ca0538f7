import os
import sys
import threading
from textwrap import dedent
from typing import ClassVar

import pandas as pd
import pytest
from kit import QUICK, small_market

import backtester
from backtester import InputError, Strategy, StrategyError

IDEA = """
    import functools
    import pandas as pd
    from backtester import Strategy
    import my_levels

    @functools.cache
    def base():
        return my_levels.LEVEL

    class Idea(Strategy):
        bonus: int = 0

        def score(self, past):
            from my_tools.late import EXTRA
            return pd.Series(base() + EXTRA + self.bonus, past.universe)
"""


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(dedent(text))
    os.utime(path, (1e9, 1e9))  # so that no timestamp can tell an edit
    return path


def level(source, **options):
    return backtester.backtest(source, small_market(), **options).scores["score"].unique().tolist()


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_edit_to_the_file_or_its_imports_always_takes_effect(tmp_path, jobs):
    idea = write(tmp_path / "idea.py", IDEA)
    write(tmp_path / "my_levels.py", "LEVEL = 1")
    write(tmp_path / "my_tools" / "late.py", "EXTRA = 10")
    assert level(idea, jobs=jobs) == [11]
    write(tmp_path / "my_levels.py", "LEVEL = 2")
    write(tmp_path / "my_tools" / "late.py", "EXTRA = 20")
    write(idea, IDEA.replace("int = 0", "int = 5"))
    assert level(idea, jobs=jobs) == [27]
    assert "my_levels" not in sys.modules


def test_a_module_that_the_user_imported_is_read_again_and_left_in_place(tmp_path, monkeypatch):
    idea = write(tmp_path / "idea.py", IDEA.replace("from my_tools.late import EXTRA", "EXTRA = 0"))
    write(tmp_path / "my_levels.py", "LEVEL = 1")
    monkeypatch.syspath_prepend(tmp_path)
    theirs = __import__("my_levels")
    write(tmp_path / "my_levels.py", "LEVEL = 2")
    assert level(idea) == [2]
    assert sys.modules.pop("my_levels") is theirs


def test_a_class_from_a_notebook_cell_runs_in_other_processes():
    cell = {"__name__": "__main__"}
    source = "import os, pandas, backtester\nclass Cell(backtester.Strategy):\n"
    exec(source + "  def score(self, past): return pandas.Series(os.getpid(), past.universe)", cell)
    assert os.getpid() not in level(cell["Cell"](), jobs=2)


def test_a_class_that_cannot_be_sent_runs_here():
    lock = threading.Lock()

    class Locked(Strategy):
        def score(self, past):
            with lock:
                return pd.Series(os.getpid(), past.universe)

    assert level(Locked(), jobs=2) == [os.getpid()]
    with pytest.raises(InputError, match="fresh process"):
        backtester.audit(Locked(), small_market())


def test_a_file_may_bear_a_library_s_name_and_hold_several_strategies(tmp_path):
    two = """
        import pandas
        from backtester import Strategy
        class One(Strategy):
            def score(self, past): return pandas.Series(1, past.universe)
        class Two(One):
            def score(self, past): return 2 * super().score(past)
    """
    path = write(tmp_path / "pandas.py", two)
    assert level(f"{path}:Two") == [2]
    with pytest.raises(InputError, match="defines One, Two"):
        level(path)
    with pytest.raises(InputError, match="Did you mean 'Two'"):
        level(f"{path}:Twoo")


def test_settings_are_validated_and_other_attributes_left_alone():
    class Idea(Strategy):
        months: int = 12
        weights: ClassVar[list] = [1]
        history_days = 300

        def score(self, past):
            self.calls = getattr(self, "calls", 0) + 1
            return pd.Series(self.months * self.calls + (len(past.prices) < 300), past.universe)

    assert level(Idea(months=3)) == [3]
    assert level(Idea(months=3), strategy={"months": "4"}) == [4]
    with pytest.raises(InputError, match=r"strategy.months should be a valid integer.*'soon'"):
        Idea(months="soon")
    with pytest.raises(InputError, match=r"'strategy.month'. Did you mean 'months'"):
        Idea(month=3)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda past: None, "should return a pandas Series"),
        (lambda past: past.prices, "got DataFrame"),
        (lambda past: past.prices.iloc[:, 0], "indexed by ticker"),
        (lambda past: past.sectors, "should return numbers"),
        (lambda past: pd.Series(1, past.universe[[0, 0]]), "twice"),
        (lambda past: pd.Series(dtype=float), "scored no company"),
    ],
)
def test_an_unusable_answer_is_explained(answer, message):
    class Idea(Strategy):
        def score(self, past):
            return answer(past)

    with pytest.raises(InputError, match=message):
        level(Idea())


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_exception_shows_the_date_and_the_user_s_line(tmp_path, jobs):
    broken = """
        from backtester import Strategy
        class Broken(Strategy):
            def score(self, past):
                return past.ratios["nonsense"]
    """
    with pytest.raises(StrategyError) as caught:
        level(write(tmp_path / "broken.py", broken), jobs=jobs, start="2024-10-01")
    assert str(caught.value).splitlines() == [
        "Broken failed on the decision of 2024-12-02: KeyError: 'nonsense'",
        f'  File "{tmp_path / "broken.py"}", line 5, in score',
        '    return past.ratios["nonsense"]',
    ]


@pytest.mark.parametrize(
    "body",
    [
        "class Own(Strategy):\n def __init__(self, months=1): self.days = 21 * months",
        "class Own(Strategy):\n months: int = 1\n def __init__(self, **given):\n"
        "  super().__init__(**given); self.days = 21 * self.months",
        "@dataclass(frozen=True)\nclass Own(Strategy):\n months: int = 1\n"
        " days = property(lambda self: 21 * self.months)",
    ],
)
def test_settings_go_through_the_user_s_own_init(tmp_path, body):
    imports = "from dataclasses import dataclass\nimport pandas\nfrom backtester import Strategy\n"
    source = f"{imports}{body}\n def score(self, past): return pandas.Series(self.days, past.universe)"
    cell = {"__name__": "__main__"}
    exec(source, cell)
    assert level(write(tmp_path / "own.py", source), strategy={"months": 3}) == [63]
    assert level(cell["Own"], strategy={"months": 3}) == level(cell["Own"](months=3)) == [63]
    with pytest.raises(InputError, match="Pass Own"):
        level(cell["Own"](), strategy={"months": 3})
    with pytest.raises(InputError, match="mnths"):
        level(cell["Own"], strategy={"mnths": 3})


def test_a_syntax_error_shows_its_line(tmp_path):
    with pytest.raises(StrategyError, match=r"(?s)could not be loaded.*line 1.*def score\(:"):
        level(write(tmp_path / "broken.py", "def score(:"))


@pytest.mark.parametrize(
    ("base", "method", "message"),
    [
        ("LearningStrategy", "score", "never called. Write score_predictions"),
        ("Strategy", "features", r"write class Idea\(LearningStrategy\)"),
        ("Strategy", "estimator", r"write class Idea\(LearningStrategy\)"),
        ("Strategy", "scores", r"needs a method score\(self, past\)"),
    ],
)
def test_a_method_that_would_never_be_called_is_refused(tmp_path, base, method, message):
    source = f"import backtester\nclass Idea(backtester.{base}):\n def {method}(self, past): pass"
    cell = {"__name__": "__main__"}
    exec(source, cell)
    for idea in (write(tmp_path / "idea.py", source), cell["Idea"], cell["Idea"]()):
        with pytest.raises(InputError, match=message):
            level(idea)


def test_demo_settings_are_refused_with_other_data():
    with pytest.raises(InputError, match="only the simulated market"):
        level("momentum", settings={"demo.seed": 0})
    assert level("demo", strategy=QUICK, start="2024-06-01")
    simulated = {"data": "demo", "demo": {"seed": 3}, "strategy": {"use": "momentum"}}
    assert level(simulated) == level("momentum")
    with pytest.raises(InputError, match="only the simulated market"):
        level(simulated, settings={"demo.seed": 4})


@pytest.mark.parametrize("capital", [1e308, 1.1e15, 1e-300])
def test_capital_has_limits(capital):
    with pytest.raises(InputError, match=r"portfolio\.capital should be"):
        level("momentum", portfolio={"capital": capital})
