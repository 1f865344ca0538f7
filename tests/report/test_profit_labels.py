"""What the page says of sides, sectors and zeros."""

import re

import pytest
from kit import Scripted, closes, frame

import backtester
from backtester import Dataset
from backtester.report.formats import number

COMPANIES = "ticker sector\nA Oil\nB Oil\nC Toys\nD Toys"
NEUTRAL = {"top": 2, "bottom": 2, "sector_neutral": True, "cost_bps": 0}


def run(portfolio, dated=""):
    """A is long and B short throughout; C and D change sides."""
    prices = closes(days=80, A=[10, 10, 12], B=[10, 10, 1], C=[10, 10, 9], D=[10, 10, 11])
    rows = "".join(f"\n{ticker} 2019-01-02 {'Oil' if ticker in 'AB' else 'Toys'}" for ticker in dated)
    sectors = frame(f"ticker date sector{rows}") if dated else None
    dataset = Dataset.from_frames(prices, companies=frame(COMPANIES), sectors=sectors)
    return backtester.run(Scripted(lines=["A B C D", "A B D C"]), dataset, portfolio=portfolio)


def rows(page):
    page = page.partition("Data and settings</h2>")[0]
    found = (re.findall(r"<t[dh]\b[^>]*>(.*?)</t[dh]>", row) for row in re.findall(r"<tr.*?</tr>", page))
    return {cells[0]: cells[1:] for row in found if (cells := [re.sub("<.*?>", "", cell) for cell in row])}


@pytest.mark.parametrize(
    ("dated", "share", "words"),
    [("", 1, "Sectors are undated"), ("AB", 0.5, "Some sectors are undated"), ("ABCD", 0, "Sectors are as known")],
)
def test_the_page_says_whether_sectors_are_dated(dated, share, words):
    result = run(NEUTRAL, dated)
    page = result.report()
    assert result.metrics["data"]["undated_sectors"] == share
    assert words in page and ("a little hindsight" in page) == (share > 0)


def test_a_book_with_shorts_shows_its_sides():
    page = run(NEUTRAL).report()
    table = rows(page)
    assert table["Best by money"] == ["Side", "Profit", "Points"]
    assert [table[ticker][0] for ticker in "ABCD"] == ["long", "short", "both", "both"]
    assert table["Oil"][2:5] == ["50.0%", "50.0%", "0.0%"]
    assert "Choices are made within sectors" in page


def test_a_long_book_across_sectors_has_none_of_that():
    page = run({"top": 2}).report()
    assert rows(page)["Best by money"] == ["Profit", "Points"]
    assert rows(page)["Sector"] == ["Profit", "Points", "Weight", "Baseline"]
    assert "a little hindsight" not in page and "Choices are made within sectors" not in page


def test_zero_has_no_sign():
    assert [number(value, "+.0%") for value in (0.001, -0.001, 0.1, -0.1)] == ["0%", "0%", "+10%", "-10%"]
    assert [number(value, "+,.0f") for value in (-0.2, 1000)] == ["0", "+1,000"]


def test_a_book_without_shorts_has_no_legend_for_them(small_result):
    assert 'data-name="Held long"' in (page := small_result.report())
    assert 'data-name="Held short"' not in page
