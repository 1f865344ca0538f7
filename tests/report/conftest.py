import os
import shutil

import pytest


@pytest.fixture
def visit(tmp_path):
    """Open a result's report; afterwards, require that it raised no error and asked for nothing else."""
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        assert not os.environ.get("CI"), "CI must have Chromium"
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    problems = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "request",
            lambda request: (
                request.url.endswith("report.html") or request.url.startswith("data:") or problems.append(request.url)
            ),
        )

        def open_report(result):
            page.goto((result.save(tmp_path / result.kind) / "report.html").as_uri())
            return page

        yield open_report
    assert problems == []
