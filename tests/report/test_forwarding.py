from dataclasses import replace

import pytest
from kit import small_market

import backtester
from backtester.report.forwarding import without_folders

IDEA = """
from backtester import Strategy

class Idea(Strategy):
    fail: bool = False

    def score(self, past):
        if self.fail:
            open(__file__ + ".absent")
        return past.ratios["book_to_price"]
"""


def test_no_kind_of_page_names_its_authors_folders(tmp_path, monkeypatch, cli):
    home = tmp_path / "Ann O'Private" / "work"
    home.mkdir(parents=True)
    monkeypatch.setenv("BACKTESTER_LOG", str(home / "log"))
    monkeypatch.chdir(home)
    market = replace(small_market(), simulated=False)
    data, idea, scores, closes = (home / name for name in ("market", "idea.py", "scores.csv", "closes.csv"))
    market.save(data)
    idea.write_text(IDEA)
    market.adj_close.rename_axis("date").to_csv(closes)
    market.market["nasdaq"].rename_axis("date").rename("close").to_csv(home / "index.csv")
    run = backtester.run(idea, data, jobs=1)
    run.scores[["date", "ticker", "score"]].to_csv(scores, index=False)
    results = {
        "run": run,
        "sweep": backtester.sweep(idea, {"strategy.fail": [False, True], "data": [str(data)]}, data=data, jobs=1),
        "signal": backtester.signal([scores, idea], data=data, jobs=1),
        "compare": backtester.compare({str(home / "a"): run, "b": run}),
        "reveal": backtester.reveal(idea, data, holdout="2024-01-01", jobs=1),
        "regimes": backtester.regimes(home / "index.csv"),
        "comovement": backtester.comovement(closes),
    }
    pages = {kind: result.report() for kind, result in results.items()}
    assert cli("log", "page", "--out", str(home / "out"))[0] == 0
    pages["log"] = (home / "out" / "report.html").read_text()
    assert [kind for kind, page in pages.items() if "Private" in page or tmp_path.name in page] == []
    assert "…/market" in pages["run"] and "project …/work" in pages["reveal"] and "…/idea.py.absent" in pages["sweep"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('use = "/home/a b/idea.py:Idea"', 'use = "…/idea.py:Idea"'),
        (r'use = "C:\\Users\\a\\OneDrive - Acme, Inc\\idea.py"', 'use = "…/idea.py"'),
        (r"No such file: '\\server\share\x.csv', or 'a/b'", "No such file: '…/x.csv', or 'a/b'"),
        ("/home/a/x.csv has no P/E, nor has /home/b/y", "…/x.csv has no P/E, nor has …/y"),
        ("/home/a/x and C:/Users/b/y", "…/x and …/y"),
    ],
)
def test_a_path_keeps_only_its_last_part(text, shown):
    assert without_folders(text) == shown


@pytest.mark.parametrize(
    "text", ["a / b / c", "n/a", "BRK/B/C", "1/2/2020", "ACME CORP /DE/", "ACME /DE/ /NEW/", "https://example.org/a/b"]
)
def test_other_text_is_unchanged(text):
    assert without_folders(text) == text
