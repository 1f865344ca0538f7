from dataclasses import replace

import pytest
from kit import QUICK, small_market

import backtester
from backtester.evaluation.headline import Headline

NAME = "</script><img src=x onerror=alert(1)>"
SECTOR = "$\\bad{<b>bold</b>$"


@pytest.fixture(scope="module")
def result():
    market = small_market()
    companies = market.companies.assign(name=NAME, sector=SECTOR)
    reports = market.fundamentals.assign(**{SECTOR: market.fundamentals["cash"]})
    return backtester.run(
        {"strategy": QUICK, "overlay": {}}, replace(market, companies=companies, fundamentals=reports, name=NAME)
    )


def test_the_report_works(visit, result):
    page = visit(result)

    def column(table, number):
        return page.locator(f"#{table} tbody td:nth-child({number})").all_inner_texts()

    first, second = result.holdings["date"].unique()[:2]
    page.select_option("#quarter", f"{first:%F}")
    assert sorted(column("moves", 1)) == sorted(result.holdings[result.holdings["date"] == first]["ticker"])
    assert set(column("moves", 3)) == {"bought"}
    page.click("#next")
    scores = result.scores[result.scores["date"] == second]
    assert page.input_value("#quarter") == f"{second:%F}" and "kept" in column("moves", 3)
    assert page.locator("#map circle").count() == len(scores)
    assert list(map(int, column("groups", 2))) == scores.groupby("group").size().tolist()
    assert page.locator("#trace rect").count() == 2

    assert set(column("moves", 2)) == {NAME} and page.locator("img, b").count() == 0

    page.click("#moves th:text('Traded')")
    amounts = [float(text.replace(",", "")) for text in column("moves", 7)]
    assert amounts == sorted(amounts) and amounts[0] < 0

    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_the_other_reports_load_and_keep_text_as_text(visit, result):
    market = result.dataset
    for other in (
        backtester.regimes(market),
        backtester.comovement(market),
        backtester.compare({NAME: result, SECTOR: result}),
        backtester.sweep("value", {"portfolio.top": [3, 5]}, data=market),
    ):
        page = visit(other)
        assert NAME in page.inner_text("main")
        assert page.locator("svg").count() > 0 and page.locator("img, b").count() == 0


def test_after_back_the_trades_are_those_of_the_date_shown(visit, result):
    page = visit(result)
    page.select_option("#quarter", index=0)
    chosen = page.input_value("#quarter"), page.inner_text("#moves")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_function("document.getElementById('moves').innerText.includes('bought')")
    assert (page.input_value("#quarter"), page.inner_text("#moves")) == chosen


def test_a_sale_after_the_fill_shows_its_date(visit, result):
    page = visit(result)
    calendar = result.equity["date"]
    decided = result.holdings["date"].unique()
    fills = calendar[calendar.shift().isin(decided) | (calendar.index == 0)]
    later = result.trades[~result.trades["date"].isin(fills)]
    assert len(later)
    for day, ticker in zip(later["date"], later["ticker"], strict=True):
        page.select_option("#quarter", f"{decided[decided < day].max():%F}")
        assert f"sold on {day:%F}" in "".join(page.locator("#moves tr", has_text=ticker).all_inner_texts())


def test_the_keyboard_sorts_mixed_units_by_value(visit, result):
    page = visit(result)
    ordered = ["-3%", "25 bp", "12.0%", "0.5", "830%", "1,200", "1.5k", "2M", "none", "n/a"]
    page.evaluate("cells => fillTable(byId('moves'), ['Value'], cells.map(cell => [cell]), [])", sorted(ordered))
    page.press("#moves th", "Enter")
    assert page.locator("#moves td").all_inner_texts() == ordered
    page.locator("th").first.press("Space")
    assert page.locator("th").first.get_attribute("aria-sort") == "ascending"


def test_the_picker_keeps_the_focus_at_its_end(visit, result):
    page = visit(result)
    page.select_option("#quarter", index=1)
    page.focus("#previous")
    for key in ("Enter", "Enter"):
        page.keyboard.press(key)
    assert page.evaluate("[document.activeElement.id, byId('quarter').selectedIndex]") == ["previous", 0]
    assert page.evaluate("document.activeElement.matches(':enabled')")


def test_on_a_phone_the_ticker_stays_when_a_table_scrolls(visit, result):
    page = visit(result)
    page.set_viewport_size({"width": 390, "height": 700})
    ticker = page.locator("#moves td").first
    before = ticker.bounding_box()["x"]
    assert page.evaluate("() => { const box = byId('moves').parentNode; box.scrollLeft = 999; return box.scrollLeft }")
    assert ticker.bounding_box()["x"] == pytest.approx(before, abs=1)


def test_on_a_phone_compared_runs_have_room(visit, result):
    page = visit(backtester.compare({"one": result, "two": result}))
    page.set_viewport_size({"width": 390, "height": 700})
    heights = [plot.bounding_box()["height"] for plot in page.locator(".plot").all()]
    assert len(heights) == 2 and min(heights) > 150


def test_on_a_phone_the_deciding_column_is_in_view(visit, result):
    market = result.dataset
    verdict = result.figures.verdict.model_copy(update={"headline": Headline.RANKING_WORKS.value})
    wordy = replace(result, figures=result.figures.model_copy(update={"verdict": verdict}))
    varied = {"portfolio.top": [3, 5], "portfolio.cost_bps": [0, 10]}
    for other, headers in (
        (backtester.compare({"a run with a rather long name": wordy, "two": result}), ["Verdict on the whole run"]),
        (backtester.reveal("value", market, holdout="2024-01-01", jobs=1), ["Result"]),
        (backtester.signal("value", data=market, jobs=1), ["Adjusted p"]),
        (backtester.sweep("value", varied, data=market, jobs=1), ["Sharpe", "p"]),
    ):
        page = visit(other)
        page.set_viewport_size({"width": 390, "height": 700})
        for header in headers:
            box = page.locator(f"th:text-is('{header}')").bounding_box()
            assert box["x"] + box["width"] <= 390 - 12 + 1, header


def test_in_print_each_page_keeps_the_date_and_says_simulated(visit, result):
    page = visit(result)
    page.select_option("#quarter", index=1)
    page.emulate_media(media="print")
    heading = page.locator("#moves thead th").first.evaluate("cell => getComputedStyle(cell, '::before').content")
    assert page.input_value("#quarter") in heading
    rules = page.evaluate("[...document.styleSheets].flatMap(sheet => [...sheet.cssRules].map(rule => rule.cssText))")
    assert any(rule.startswith("@page") and "Simulated data" in rule for rule in rules)


def test_the_first_screen_reaches_the_figures_and_links_lead_to_the_sections(visit, result):
    page = visit(result)
    for width, height, reached in ((1280, 800, "figure"), (390, 844, "table")):
        page.set_viewport_size({"width": width, "height": height})
        assert page.locator(reached).first.bounding_box()["y"] < height - 100
    assert page.locator("nav a").all_inner_texts() == page.locator("h2").all_inner_texts()
    page.click("nav a:text('Years and drawdowns')")
    assert abs(page.locator("h2:text('Years and drawdowns')").bounding_box()["y"]) < 50

    page.set_content(result._repr_html_())  # as in a notebook
    frame = page.frame_locator("iframe")
    frame.locator("nav a:text('Years and drawdowns')").click()
    assert abs(frame.locator("h2:text('Years and drawdowns')").bounding_box()["y"]) < 50
