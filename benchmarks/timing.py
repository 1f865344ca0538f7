"""Timing whole processes, for the other benchmarks."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

HERE = Path(__file__).resolve().parent


class Timing(NamedTuple):
    seconds: float
    largest_mb: float  # the peak of the largest process
    total_mb: float  # the peak of all together
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:7.1f} s {self.largest_mb:6.0f} MB largest {self.total_mb:6.0f} MB in all"


class Bench:
    """Runs commands in a scratch folder, with a cache and a log of its own."""

    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self._scratch.name)
        self.empty_cache()

    def empty_cache(self) -> None:
        self._cache = tempfile.mkdtemp(dir=self.folder)

    def backtester(self, *arguments: object) -> Timing:
        return self.python("-m", "backtester", *arguments)

    def python(self, *arguments: object) -> Timing:
        environment = os.environ | {"BACKTESTER_CACHE": self._cache, "BACKTESTER_LOG": str(self.folder / "log")}
        largest = total = 0
        with tempfile.TemporaryFile("w+") as output:
            started = time.perf_counter()
            line = [sys.executable, *map(str, arguments)]
            process = psutil.Popen(line, cwd=self.folder, env=environment, stdout=output, stderr=subprocess.STDOUT)
            while process.poll() is None:
                with suppress(psutil.Error):
                    sizes = [each.memory_info().rss for each in (process, *process.children(recursive=True))]
                    largest, total = max(largest, *sizes), max(total, sum(sizes))
                    process.wait(0.25)
            seconds = time.perf_counter() - started
            output.seek(0)
            text = output.read().strip()
        if process.returncode:
            raise SystemExit(f"{' '.join(line)} failed:\n{text}")
        return Timing(seconds, largest / 1e6, total / 1e6, text)


def show(name: str, timing: Timing, against: float | None = None) -> Timing:
    print(f"{name:44}{timing}{f' {against / timing.seconds:6.1f}x' if against else ''}", flush=True)
    return timing
