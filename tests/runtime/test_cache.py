import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from kit import quick
from pandas.testing import assert_frame_equal

from backtester.runtime import cache
from backtester.runtime.cache import Cache


@pytest.fixture(autouse=True)
def empty(tmp_path, monkeypatch):
    monkeypatch.setenv("BACKTESTER_CACHE", str(tmp_path / "cache"))


def test_damaged_entries_are_recomputed():
    expected = quick().scores
    paths = [path for path, _ in cache.entries()]
    other = paths[-1].read_bytes()
    for number, path in enumerate(paths):
        good = path.read_bytes()
        path.write_bytes([b"", good[:-9], good[:40] + bytes([good[40] ^ 1]) + good[41:], other][number % 4])
    assert_frame_equal(quick().scores, expected)
    assert all(Cache().get(path.stem) is not None for path in paths)


def test_readers_never_see_half_an_entry():
    value = os.urandom(200_000)

    def write_then_read(_):
        Cache().put("shared", value)
        return Cache().get("shared")

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(write_then_read, range(60))) == {value}


def test_the_cap_drops_the_least_recently_used(monkeypatch):
    monkeypatch.setenv("BACKTESTER_CACHE_MB", "1")
    with cache.kept_within_limit():
        for age, key in enumerate("abc"):
            Cache().put(key, os.urandom(400_000))
            os.utime(cache.folder() / f"{key}.entry", (age, age))
        Cache().get("a")
    assert sorted(path.stem for path, _ in cache.entries()) == ["a", "c"]


def test_no_cache_writes_nothing_and_an_unusable_folder_stops_nothing(tmp_path):
    expected = quick(cache=False).scores
    assert not cache.folder().exists()
    (tmp_path / "cache").touch()
    assert_frame_equal(quick().scores, expected)


def test_clear_removes_only_entries(cli):
    Cache().put("a", 1)
    (cache.folder() / "notes.txt").touch()
    assert "1 entries" in cli("cache")[1]
    assert cli("cache", "clear")[0] == 0
    assert [path.name for path in cache.folder().iterdir()] == ["notes.txt"]
