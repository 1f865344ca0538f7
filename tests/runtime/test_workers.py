"""Sweeps on local processes and on a Dask cluster on loopback, with workers killed midway."""

import json
import os
import subprocess
import sys
import time
from textwrap import dedent

import pytest
from kit import small_market
from pandas.testing import assert_frame_equal

import backtester
from backtester import InputError

# The first process to reach 2023 with the fuse in place removes it, and dies.
MORTAL = """
    import os, signal
    from backtester.strategies.cluster_forest import ClusterForest
    from my_forest import TREES

    class Mortal(ClusterForest):
        fuse: str = ""

        def features(self, past):
            if past.date.year == 2023 and os.path.exists(self.fuse):
                try:
                    os.remove(self.fuse)
                    os.kill(os.getpid(), signal.SIGKILL)
                except FileNotFoundError:
                    pass
            return super().features(past)

        def estimator(self):
            return super().estimator().set_params(n_estimators=TREES)
"""


@pytest.fixture
def mortal(tmp_path):
    (tmp_path / "mortal.py").write_text(dedent(MORTAL))
    (tmp_path / "my_forest.py").write_text("TREES = 5")

    def sweep(**options):
        config = {"strategy": {"use": str(tmp_path / "mortal.py"), "fuse": str(tmp_path / "fuse")}}
        return backtester.sweep(config, {"strategy.k": [3, 4]}, data=small_market(), cache=False, **options).table

    return sweep


@pytest.fixture
def scheduler(tmp_path_factory):
    distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
    folder = tmp_path_factory.mktemp("cluster")
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "address.json",
    ]

    def start(*arguments):
        line = [sys.executable, "-m", "dask", *arguments, *common]
        environment = os.environ | {"BACKTESTER_CACHE": str(folder)}
        return subprocess.Popen(line, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    processes = [
        start("scheduler", "--port", "0"),
        *(start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)),
    ]
    try:
        deadline, file = time.monotonic() + 60, folder / "address.json"
        while not (file.exists() and file.read_text().endswith("}")) and time.monotonic() < deadline:
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_killed_local_worker_changes_no_row(mortal, tmp_path):
    expected = mortal(jobs=1)
    (tmp_path / "fuse").touch()
    assert_frame_equal(mortal(jobs=2), expected)
    assert not (tmp_path / "fuse").exists()


def test_dask_gives_the_same_rows_without_the_files_and_through_a_kill(mortal, scheduler, tmp_path, monkeypatch):
    from backtester.runtime.workers import _Cluster

    address, workers = scheduler
    expected = mortal(jobs=1)
    send, sources = _Cluster.map, {path: path.read_text() for path in tmp_path.glob("*.py")}

    def send_while_the_files_are_gone(*arguments):
        for path in sources:
            path.unlink()
        yield from send(*arguments)
        for path, text in sources.items():
            path.write_text(text)

    monkeypatch.setattr(_Cluster, "map", send_while_the_files_are_gone)
    (tmp_path / "fuse").touch()
    assert_frame_equal(mortal(scheduler=address), expected)
    assert sorted(worker.poll() is None for worker in workers) == [False, True]


def test_a_number_of_jobs_below_one_is_refused():
    with pytest.raises(InputError, match="jobs should be from 1"):
        backtester.run("demo", jobs=0)
