import os
import shutil

import pytest


@pytest.fixture(scope="module")
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        assert not os.environ.get("CI"), "CI must have Chromium"
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(chromium, tmp_path):
    """Open a result's report; afterwards, require that it raised no error and asked for nothing else."""
    problems = []
    page = chromium.new_page(locale="en-US")
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on(
        "request",
        lambda ask: ask.url.endswith("report.html") or ask.url.startswith("data:") or problems.append(ask.url),
    )

    def open_report(result):
        page.goto((result.save(tmp_path / result.kind) / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert problems == []
