from dataclasses import replace

import pytest
from kit import small_market

import backtester
from backtester.report.formats import config_without_folders


def test_a_report_names_none_of_its_authors_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("BACKTESTER_LOG", str(tmp_path / "log"))
    monkeypatch.chdir(tmp_path)
    replace(small_market(), simulated=False).save(tmp_path / "market")
    result = backtester.run("value", "market")
    page = (result.save(tmp_path / "out") / "report.html").read_text()
    assert str(tmp_path) not in page
    assert "…/market" in page and f"project …/{tmp_path.name}" in page


@pytest.mark.parametrize(
    ("value", "shown"),
    [("/home/a b/idea.py:Idea", "…/idea.py:Idea"), (r"C:\\Users\\a\\idea.py", "…/idea.py"), ("a / b", "a / b")],
)
def test_only_absolute_paths_are_shortened(value, shown):
    assert config_without_folders(f'use = "{value}"') == f'use = "{shown}"'
