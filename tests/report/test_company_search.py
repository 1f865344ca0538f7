"""The search, the full lists of groups and "Who made the money", in a browser."""

from dataclasses import replace
from pathlib import Path

import pytest
from kit import Scripted, closes, frame

import backtester
from backtester import Dataset, Result
from backtester.report import lookup

LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 700}


def column(page, table, number):
    return page.locator(f"{table} tbody td:nth-child({number})").all_text_contents()


def find(page, text, *keys):
    page.fill("#find", text)
    for key in (*keys, "Enter"):
        page.keyboard.press(key)
    page.wait_for_function("document.activeElement.id === 'company-name'")
    return page.inner_text("#company-name")


def runs(page, mark):
    return page.get_attribute(f"#rank-chart path{mark}", "d").split("M")[1:]


@pytest.fixture(scope="module")
def scripted():
    """BRK-B is held, sold, and held again until it is delisted; EL is never held."""
    prices = closes(days=200, **{"BRK-B": [10, 10, 12] + [12] * 140 + [6, None], "B": [5], "EL": [7]})
    companies = frame("ticker name\nBRK-B <b>Berkshire\nB Barnes\nEL Estée")
    delistings = frame("ticker date return\nBRK-B 2020-09-18 0")
    dataset = Dataset.from_frames(prices, companies=companies, delistings=delistings)
    lines = ["BRK-B B EL", "B EL BRK-B", "BRK-B EL B", "B EL"]
    return backtester.run(Scripted(lines=lines), dataset, min_coverage=0, portfolio={"top": 1, "cost_bps": 0})


def test_the_search_tells_a_companys_story(visit, scripted):
    page = visit(scripted)
    for size in (LAPTOP, PHONE):
        page.set_viewport_size(size)
        assert find(page, "brk.b") == "BRK-B <b>Berkshire"
        assert page.locator("#spells tbody tr").all_inner_texts() == [
            "2020-03-03\t2020-06-02\t+20,000\t+20.0\tlong\tlow score",
            "2020-09-01\t2020-09-18\t-60,000\t-50.0\tlong\tdelisted",
        ]
        assert page.inner_text("#company-summary").startswith("Held 2 times, for -40,000 after costs, or -30.0 points")
        assert column(page, "#ranks", 2) == ["1", "3", "1"]
        assert [len(runs(page, mark)) for mark in (".points", "[data-name='Held long']")] == [3, 2]
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]

        assert find(page, "b") == "B Barnes" and column(page, "#spells", 2)[-1] == "the end"
        assert find(page, "b", "ArrowDown", "ArrowDown").startswith("BRK-B")
        assert find(page, "ESTEE") == "EL Estée" and page.inner_text("#company-summary").startswith("Never held")
    page.fill("#find", "zebra")
    assert "No company" in page.inner_text("#find-note")
    page.click("table:has(th:text-is('Name')):has(th:text-is('Worst by money')) a")
    page.wait_for_function("byId('company-name').textContent.startsWith('BRK-B')")
    assert page.locator("b").count() == 0


@pytest.mark.parametrize("in_notebook", [False, True])
def test_back_returns_from_a_company_and_its_address_opens_it(visit, scripted, in_notebook):
    page = report = visit(scripted)
    if in_notebook:
        page.set_content(scripted._repr_html_())
        report = page.frames[1]
    link = report.locator("table:has(th:text-is('Worst')) a[data-ticker='BRK-B']").first
    link.scroll_into_view_if_needed()
    scrolled = report.evaluate("scrollY")
    link.click()
    report.wait_for_function("document.activeElement.textContent.startsWith('BRK-B <b>')")
    address = report.evaluate("location.href")
    assert address.endswith("#company=BRK-B") and report.evaluate("scrollY") != scrolled
    report.evaluate("history.back()")
    report.wait_for_function(f"!location.hash && Math.abs(scrollY - {scrolled}) < 2", timeout=5000)
    if not in_notebook:
        page.goto("about:blank")
        page.goto(address)
        page.wait_for_function("byId('company-name').textContent.startsWith('BRK-B')")


def test_the_rank_chart_is_read_and_zoomed_like_any_other(visit, scripted):
    page = visit(scripted)
    find(page, "brk.b")
    figure = page.locator("#rank-chart")
    assert figure.locator(".y-labels span").all_inner_texts() == ["1", "2", "3"]
    figure.get_by_label("From", exact=True).fill("2020-05-25")
    figure.get_by_label("To", exact=True).fill("2020-06-05")
    figure.locator(".plot").hover()
    reading = ["2020-06-01", "Rank: 3", "Companies scored: 3", "Held long"]
    assert figure.locator(".tooltip div").all_inner_texts() == reading
    find(page, "estee")
    assert runs(page, "[data-name='Held long']") == [] and len(runs(page, ".points")) == 4


def test_every_group_is_listed_in_full_though_the_page_is_cut(visit, small_result, monkeypatch):
    """As a large run's would be: ten companies on the map, one group in the tables, and one holding a company."""
    views = [
        view.model_copy(update={"points": view.points[:10], "groups": view.groups[:1]})
        for view in small_result.details.quarters
    ]
    monkeypatch.setattr(lookup, "SPELLS", 1)
    page = visit(replace(small_result, details=small_result.details.model_copy(update={"quarters": views})))
    scores = small_result.scores.dropna()
    date = scores["date"].unique()[1]
    scored = scores[scores["date"] == date]
    for size in (LAPTOP, PHONE):
        page.set_viewport_size(size)
        page.select_option("#quarter", f"{date:%F}")
        for group, members in scored.groupby("group")["ticker"]:
            page.select_option("#group", str(group))
            assert column(page, "#group-members", 1) == members.tolist()
        assert f"largest 10 of {len(scored)} companies. The tables have the first 1 of" in page.inner_text("#peers")

        page.locator("#group-members a").first.click()
        page.select_option("#peer-date", label=f"{date:%F}")
        assert column(page, "#company-peers", 1) == members.tolist()
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]

    trades = small_result.trades
    find(page, trades["ticker"][trades["reason"] == "top score"].mode()[0])
    assert len(column(page, "#spells", 1)) == 1 and "trades.csv has them all" in page.inner_text("#company-summary")

    page.emulate_media(media="print")
    for table in ("#groups", "#ratios", "#group-members"):
        header = page.locator(f"{table} th").first
        assert f"{date:%F}" in header.evaluate("cell => getComputedStyle(cell, '::before').content")


def test_a_result_without_contributions_says_so_and_can_be_searched(visit):
    page = visit(Result.load(Path(__file__).parents[1] / "formats" / "result-1"))
    assert "saved without contributions" in page.inner_text("main")
    find(page, "SIM16")
    assert page.locator("#spells tbody tr").all_inner_texts() == ["2023-09-01\t2023-12-04\tlong\tlow score"]
    assert column(page, "#ranks", 2) == ["1", "12"] and "SIM16" in column(page, "#company-peers", 1)
