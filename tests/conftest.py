import functools
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("real_data") and not SHARED.exists():
        pytest.skip("the reference data in ../shared/data is absent")


@pytest.fixture(scope="session")
def shared():
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def private_cache_and_no_log(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BACKTESTER_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("BACKTESTER_LOG", "off")
        yield


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the command line in an empty folder, and return its exit code, output and errors."""
    from backtester.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return ending.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def small_result():
    from kit import QUICK, small_market

    import backtester

    return backtester.run({"strategy": QUICK, "overlay": {}}, small_market(), jobs=1)


@pytest.fixture
def fits(monkeypatch):
    """Counts the estimators that this process fits, by class."""
    from backtester.runtime.context import Context

    counts, fit = Counter(), Context.fit

    @functools.wraps(fit)
    def counted(context, estimator, *data):
        counts[type(estimator).__name__] += 1
        return fit(context, estimator, *data)

    monkeypatch.setattr(Context, "fit", counted)
    return counts
