"""What a reader does to a chart, in a browser."""

import re

import numpy as np
import pandas as pd
import pytest
from kit import small_market

import backtester
from backtester.report.marks import cells

LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 700}
GROWTH = "Growth of the capital"
TITLE = "</script><b>Zürich</b> \"quoted\" 'twice'"


@pytest.fixture(scope="module")
def run():
    return backtester.run({"strategy": {"use": "momentum"}, "overlay": {}}, small_market(), jobs=1)


@pytest.fixture(scope="module")
def groups():
    """Three groups of twenty, a series that has little to do with any, one that never moves, and a short copy."""
    random = np.random.default_rng(0)
    changes = random.normal(size=(400, 3)).repeat(20, axis=1) + random.normal(size=(400, 60))
    changes[:, 1] = changes[:, 0] + 0.3 * random.normal(size=400)
    names = [f"{group}{n}" for group in "ABC" for n in range(20)]
    closes = pd.DataFrame(100 * np.exp(changes.cumsum(axis=0) / 100), pd.bdate_range("2020", periods=400), names)
    closes = closes.assign(ODD=100 * np.exp(random.standard_t(2, 400).cumsum() / 100), FLAT=50.0)
    closes["BRIEF"] = closes["A0"].iloc[:100]
    titles = pd.DataFrame({"name": ["A0"], "title": [TITLE]})
    return backtester.comovement(closes.rename_axis("date").reset_index(), titles=titles, k=3)


def chart(page, title):
    figure = page.locator("figure", has=page.get_by_role("img", name=title, exact=True))
    figure.evaluate("figure => figure.scrollIntoView({block: 'center'})")
    return figure


def spot(figure, across, down=0.5):
    box = figure.locator(".plot").bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def period(figure):
    return [figure.get_by_label(end, exact=True).input_value() for end in ("From", "To")]


def drawn(figure):
    return figure.locator("path[data-name][display=inline]").evaluate_all("all => all.map(path => path.dataset.name)")


def values_on_axis(figure):
    """The least and the greatest value that the log axis has room for."""
    _, top, _, height = map(float, figure.locator("svg").get_attribute("viewBox").split())
    return np.exp(-np.array([top + height, top]) / 100)


def read(figure, run):
    """The tooltip's day, after checking its value against the run's."""
    text = figure.locator(".tooltip").inner_text()
    value = float(re.search(r"^.{10}\nStrategy: ([\d,]+)", text)[1].replace(",", ""))
    assert value == pytest.approx(run.equity.set_index("date")["strategy"][text[:10]], abs=0.51)
    return text[:10]


def test_a_mouse_reads_zooms_and_isolates(visit, run):
    page = visit(run)
    page.set_viewport_size(LAPTOP)
    figure = chart(page, GROWTH)
    whole, everything = period(figure), drawn(figure)
    page.mouse.move(*spot(figure, 0.999))
    assert read(figure, run) == whole[1] == f"{run.equity['date'].max():%F}"

    page.mouse.move(*spot(figure, 0.5))
    page.mouse.down()
    page.mouse.move(*spot(figure, 0.25), steps=3)
    page.mouse.up()
    (first, last), (start, end) = pd.to_datetime(whole), pd.to_datetime(period(figure))
    assert [(day - first) / (last - first) for day in (start, end)] == pytest.approx([0.25, 0.5], abs=0.01)

    figure.get_by_role("button", name="Simulated index (benchmark)").click()
    assert drawn(figure) == ["Simulated index (benchmark)"]
    shown = run.equity.set_index("date")["benchmark"][start:end]
    assert values_on_axis(figure) == pytest.approx([shown.min(), shown.max()], rel=0.04)

    figure.get_by_role("button", name="Simulated index (benchmark)").click()
    page.mouse.dblclick(*spot(figure, 0.5))
    assert (period(figure), drawn(figure)) == (whole, everything)


def test_the_keyboard_zooms_to_single_days_of_a_regime_and_isolates(visit, run):
    page = visit(run)
    page.set_viewport_size(PHONE)
    figure = chart(page, "Growth by regime")
    whole, shading = period(figure), figure.locator("[data-zoom][display=inline]").first
    assert shading.get_attribute("data-zoom") == "far"
    figure.get_by_role("button", name="1y").press("Enter")
    assert period(figure) == ["2024-01-01", "2024-12-31"]
    figure.get_by_label("To", exact=True).press_sequentially("03312024")
    assert [text[:3] for text in figure.locator(".x-labels span").all_inner_texts()] == ["202", "Feb", "Mar"]
    assert shading.get_attribute("data-zoom") == "near"

    figure.get_by_label("From", exact=True).fill("2024-06-01")  # after the end, so it is put back
    figure.get_by_role("button", name="With overlay").press("Space")
    assert period(figure) == ["2024-01-01", "2024-03-31"]
    assert set(drawn(figure)) == {"With overlay", "Rally", "Selloff"}
    figure.get_by_role("button", name="All", exact=True).press("Enter")
    assert period(figure) == whole


def test_a_date_typed_digit_by_digit_is_that_date_and_keys_read_values(visit, run):
    page = visit(run)
    figure = chart(page, GROWTH)
    year = run.equity["date"].min().year + 1
    figure.get_by_label("From", exact=True).press_sequentially(f"0101{year}")
    figure.get_by_label("To", exact=True).press_sequentially(f"1130{year}")
    assert period(figure) == [f"{year}-01-01", f"{year}-11-30"]

    days = run.equity.set_index("date").loc[f"{year}-01-01" : f"{year}-11-30"].index.strftime("%F")
    figure.locator(".legend > button").first.press("Shift+Tab")
    assert read(figure, run) == days[0]
    for key, place in [("ArrowRight", 1), ("Shift+ArrowRight", 11), ("End", -1), ("ArrowRight", -1), ("ArrowLeft", -2)]:
        page.keyboard.press(key)
        assert read(figure, run) == days[place]
    assert figure.get_by_role("status").text_content().startswith(days[-2])
    page.keyboard.press("Tab")
    assert figure.locator(".tooltip").is_hidden()


def test_every_chart_is_read_by_keys_and_its_dates_lie_within_the_run(visit, small_result):
    page = visit(small_result)
    for figure in page.locator("figure.chart:visible").all():
        readings = set()
        for key in ("Home", "ArrowRight"):
            figure.locator(".plot").press(key)
            readings.add(figure.locator(".tooltip:visible").inner_text())
        assert len(readings) == 2
    dates = page.locator(".zoom input:visible").evaluate_all("all => all.map(field => field.value)")
    assert max(dates) == f"{small_result.equity['date'].max():%F}"
    assert min(dates) >= f"{small_result.scores['date'].min():%F}"


def test_both_ends_of_a_signed_key_read_alike():
    _, key = cells(np.array([[-0.1, 0.3]]), -0.15, 0.15, "{:+.0%}".format)
    assert list(key) == ["-15% or less", "+0%", "+15% or more"]


def test_a_finger_slides_along_a_chart_and_still_scrolls_the_page(visit, run):
    page = visit(run)
    page.set_viewport_size(PHONE)
    screen = page.context.new_cdp_session(page)
    screen.send("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def touch(kind, *points):
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in points]})
        page.evaluate("new Promise(requestAnimationFrame)")

    figure = chart(page, GROWTH)
    # The tap comes first: straight after a swipe, a browser takes one as stopping the fling.
    entry = figure.get_by_role("button", name="Strategy").bounding_box()
    touch("touchStart", (entry["x"] + 20, entry["y"] + 10))
    touch("touchEnd")
    figure.locator(".legend > [aria-pressed=true]").wait_for()
    assert drawn(figure) == ["Strategy"]

    whole, scrolled, days = period(figure), page.evaluate("scrollY"), []
    touch("touchStart", spot(figure, 0.1))
    for across in (0.3, 0.5, 0.7, 0.9):
        touch("touchMove", spot(figure, across))
        days.append(read(figure, run))
        tooltip = figure.locator(".tooltip").bounding_box()
        assert 0 <= tooltip["x"] <= PHONE["width"] - tooltip["width"]
    touch("touchEnd")
    assert days == sorted(set(days)) and figure.locator(".tooltip").is_visible()
    assert (period(figure), page.evaluate("scrollY")) == (whole, scrolled)

    x, y = spot(figure, 0.5, 0.9)
    touch("touchStart", (x, y))
    for step in range(1, 5):
        touch("touchMove", (x, y - 40 * step))
    touch("touchEnd")
    assert page.evaluate("scrollY") > scrolled + 80


def test_lines_and_words_stand_out_in_light_and_dark_and_print_is_light(visit, run):
    page = visit(run)

    def luminance(selector, style):
        colour = page.locator(selector).first.evaluate(f"element => getComputedStyle(element).{style}")
        return (np.array(re.findall(r"\d+", colour)[:3], float) / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722] + 0.05

    def contrast(*pair):
        return max(pair) / min(pair)

    for media, scheme, is_dark in [("screen", "light", False), ("screen", "dark", True), ("print", "dark", False)]:
        page.emulate_media(media=media, color_scheme=scheme)
        paper, benchmark = luminance("body", "backgroundColor"), luminance("path[data-name*=benchmark]", "stroke")
        assert (paper < 0.1) == is_dark
        assert min(contrast(benchmark, behind) for behind in (paper, luminance("path.band", "fill"))) > 3
        for words in ("h1", ".note", ".x-labels span", "summary", "td"):
            assert contrast(luminance(words, "color"), paper) > 4.5


def test_on_a_phone_charts_have_room_and_labels_do_not_touch(visit, run):
    page = visit(run)
    page.set_viewport_size(PHONE)
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    boxes = "(figure, labels) => [...figure.querySelectorAll(labels)].map(each => each.getBoundingClientRect())"
    figures = page.locator("figure.chart:visible").all()
    assert len(figures) > 5
    for figure in figures:
        (plot,), labels = figure.evaluate(boxes, ".plot"), figure.evaluate(boxes, ".x-labels span")
        assert plot["height"] >= 100 and plot["width"] >= 200 and len(labels) >= 2
        edges = [0, *(label[side] for label in labels for side in ("left", "right")), PHONE["width"]]
        assert edges == sorted(edges)


def test_without_scripts_the_shapes_and_the_axes_ends_show(visit, run):
    page = visit(run)
    page.context.new_cdp_session(page).send("Emulation.setScriptExecutionDisabled", {"value": True})
    page.reload()
    figure = page.locator("figure", has_text=GROWTH)
    plot, line = (figure.locator(part).bounding_box() for part in (".plot", "path[data-name=Strategy]"))
    assert line["width"] >= 0.95 * plot["width"] and line["height"] > 0.3 * plot["height"]
    assert figure.locator(".x-labels span").all_inner_texts() == [
        f"{day:%F}" for day in run.equity["date"].iloc[[0, -1]]
    ]
    assert figure.locator(".y-labels span").count() == 2


def test_any_series_is_found_with_its_group_its_neighbours_and_its_place(visit, groups):
    page = visit(groups)
    group = groups.clusters.set_index("name")["cluster"]
    for size in (LAPTOP, PHONE):
        page.set_viewport_size(size)
        page.fill("#sought", " zurich")
        assert page.inner_text("#found h3") == f"A0: {TITLE}" and page.locator("b").count() == 0
        assert f"Group {group['A0']}:" in page.inner_text("#found")
        nearest = page.locator("#found li a").all_inner_texts()
        assert nearest[0] == "A1" and [name[0] for name in nearest] == ["A"] * 5

        page.locator("#found li a").first.press("Enter")
        assert page.inner_text("#found h3") == "A1"  # before A10 to A19
        figure = chart(page, "Map")
        dot = figure.locator("path[data-name=sought]").evaluate("path => path.getBoundingClientRect()")
        page.mouse.move(dot["x"] + dot["width"] / 2, dot["y"] + dot["height"] / 2)
        assert figure.locator(".tooltip").inner_text() in ("A1", "A0", "BRIEF")  # a twin may lie under the same pixel

        page.fill("#sought", "flat")
        assert "In no group (flat: it never moves)" in page.inner_text("#found")
        assert figure.locator("path[data-name=sought]").get_attribute("d") == ""
        page.fill("#sought", "nothing")
        assert "No series" in page.inner_text("#found")

    spots = pd.DataFrame(figure.evaluate("figure => figure.chart.marks.flatMap(mark => mark.spots)")).set_index("label")
    centres = spots.drop(["ODD", "BRIEF"], errors="ignore").groupby(lambda name: name[0])[["x", "y"]].mean()
    assert (np.ptp(centres, axis=0) > 0.6 * np.ptp(spots[["x", "y"]], axis=0)).all()


def test_in_print_short_tables_stay_whole_and_words_stand_clear_of_figures(visit, run):
    page = visit(run)
    page.emulate_media(media="print")
    breaks = page.evaluate(
        """[...document.querySelectorAll('table:has(td)')]
        .map(table => [table.tBodies[0].rows.length, getComputedStyle(table).breakInside])"""
    )
    assert breaks and all((rule == "avoid") == (rows <= 25) for rows, rule in breaks)
    assert page.locator(".picker").evaluate("picker => getComputedStyle(picker).breakAfter") == "avoid"
    words = page.locator("td:not(.text) + .text").first
    assert words.evaluate("cell => parseFloat(getComputedStyle(cell).paddingLeft)") >= 16
