"""The reader goes by its layout alone: these tables are of weather stations."""

from dataclasses import replace

import pytest

from backtester.errors import InputError
from backtester.tables.files import find_files, write_table
from backtester.tables.layout import Layout
from backtester.tables.reader import read_table
from backtester.tables.shapes import from_long, to_long

RAIN = Layout(
    "rain",
    ("day", "station", "depth"),
    ("closed",),
    aliases={"station": ("site",)},
    key="station",
    time="day",
    value_noun="depth",
    dates=("day", "closed"),
    row_names=("station", "day"),
    may_be_left_off=("closed",),
    open_ended=("closed",),
)
TEXT = "Day,Site,Depth,Closed\n2020-01-02,Oban,4,present\n2020-01-03,Oban,5\n2020-01-02,Ayr,1,2021-05-06\n"


@pytest.fixture
def read(tmp_path):
    def read(text=TEXT, **changes):
        (tmp_path / "typed.csv").write_text(text)
        return read_table(tmp_path / "typed.csv", replace(RAIN, **changes))

    return read


def test_a_matrix_is_written_long_and_read_back(read, tmp_path):
    [depth] = from_long(read(), ["depth"])
    assert depth.fillna(0).to_dict("list") == {"Ayr": [1, 0], "Oban": [4, 5]}
    write_table(tmp_path, "rain", to_long({"depth": depth}, RAIN))
    [again] = from_long(read_table(find_files(tmp_path, tmp_path.iterdir(), ["rain"])["rain"], RAIN), ["depth"])
    assert again.equals(depth)


def test_only_an_open_ended_date_may_be_present(read):
    assert read().dates("closed", optional=True).isna().tolist() == [True, True, False]
    with pytest.raises(InputError, match="'present' is not a date"):
        read(open_ended=()).dates("closed", optional=True)


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        (TEXT, {"aliases": {}}, "no 'station' column"),
        (TEXT, {"may_be_left_off": ()}, "row 3.*3 cells"),
        (TEXT, {"max_keys": 1}, "2 stations on 2 dates"),
        (TEXT, {"max_cells": 3}, "3 dates x stations"),
        (TEXT + "2020-01-02,Ayr,2\n", {}, r"row 4 \(Ayr, 2020-01-02\).*two different depths"),
    ],
)
def test_refusals_follow_the_layout(read, text, changes, message):
    with pytest.raises(InputError, match=message):
        from_long(read(text, **changes), ["depth"])
