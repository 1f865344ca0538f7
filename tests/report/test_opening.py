import html
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from kit import Noise, small_market
from markupsafe import Markup

import backtester
from backtester import Dataset
from backtester.data.cutting import sealed
from backtester.evaluation.holdout import Prediction
from backtester.report.contents import with_contents
from backtester.report.reveal import reveal_summary

FORMATS = Path(__file__).parents[1] / "formats"
NAME = "<b>S&P</b> $x$"


@pytest.fixture(scope="module")
def revealed():
    return backtester.reveal(Noise(), small_market(), holdout="2024-01-01", jobs=1).figures


def read(result):
    """The terminal's text and the page's, each as one line."""
    body = result.report().partition("</h1>")[2]
    return [" ".join(text.split()) for text in (repr(result), html.unescape(re.sub("<[^>]*>", " ", body)))]


def test_alarms_come_first_and_caveats_after_the_figures(small_result):
    verdict = small_result.figures.verdict.model_copy(update={"alarms": ["It may leak."]})
    figures = small_result.figures.model_copy(update={"verdict": verdict, "notes": ["A note."]})
    parts = ["Simulated data.", "It may leak.", verdict.headline, verdict.sentence, *verdict.evidence, "Max drawdown"]
    for text in read(replace(small_result, figures=figures)):
        places = [text.index(part) for part in (*parts, *verdict.caveats, "A note.")]
        assert places == sorted(places)
    for text in read(backtester.compare({"sound": small_result, "leaky": replace(small_result, figures=figures)})):
        assert text.index("leaky: It may leak.") < text.index(verdict.headline)


def test_commands_in_sentences_are_set_as_code_and_stay_text(small_result):
    said = "Try `run <b> /home/ann/idea.py` again."
    verdict = small_result.figures.verdict.model_copy(update={"alarms": [said], "evidence": [said]})
    result = replace(
        small_result, figures=small_result.figures.model_copy(update={"verdict": verdict, "notes": [said]})
    )
    for each, count in ((result, 3), (backtester.compare(result, small_result), 1)):
        body = each.report().partition("</main>")[0].partition("<main>")[2]
        assert body.count("Try <code>run &lt;b&gt; …/idea.py</code> again.") == count and "`" not in body


@pytest.mark.parametrize("folder", ["result-1", "result-2"])
def test_a_verdict_stored_as_one_paragraph_is_shown_whole(folder):
    stored = json.loads((FORMATS / folder / "metrics.json").read_text())["verdict"]["text"]
    result = backtester.Result.load(FORMATS / folder)
    assert result.metrics["verdict"]["text"] == stored
    for text in read(result):
        assert all(part.lower() in text.lower() for part in stored.split(": ", 1))


def test_each_section_gets_a_link_of_its_own():
    page = with_contents(Markup('<h2>A &amp; b</h2><h2>A &amp; b</h2><h2 id="own">&lt;i&gt;</h2>'))
    links = re.findall('<a href="#(.*?)">(.*?)</a>', page)
    assert links == re.findall('<h2 id="(.*?)">(.*?)</h2>', page) and len(dict(links)) == 3
    assert with_contents(Markup("<h2>Alone</h2>")).count("<a") == 0


def test_the_benchmarks_name_is_kept_and_is_no_part_of_the_data(tmp_path):
    unnamed = replace(small_market(), benchmark_name=None)
    named = Dataset.read(replace(unnamed, benchmark_name=NAME).save(tmp_path / "named"))
    assert sealed(named, named.adj_close.index[-9].date()).benchmark_name == NAME
    assert named.fingerprint == Dataset.read(unnamed.save(tmp_path / "unnamed")).fingerprint


@pytest.mark.parametrize(("name", "shown"), [(NAME, f"{NAME} (benchmark)"), (" ", "Benchmark"), (None, "Benchmark")])
def test_the_benchmark_is_named_as_text(name, shown):
    result = backtester.run(Noise(), replace(small_market(), benchmark_name=name), jobs=1)
    assert "benchmark" in result.equity and (NAME in result.figures.verdict.text) == (name == NAME)
    for each in (result, backtester.compare(result, result)):
        page = each.report()
        assert shown in repr(each) and html.escape(shown) in page and "<b>" not in page
        assert ("Benchmark" in page) == (name != NAME)


def test_a_rerun_matches_whatever_the_benchmark_is_called():
    result = backtester.run("value", small_market(), jobs=1)
    assert backtester.rerun(result, replace(small_market(), benchmark_name="Other"), jobs=1).matches


def test_a_results_folder_is_not_taken_for_a_config():
    with pytest.raises(backtester.InputError, match=r"is a folder, not a config.*result-2.config\.toml"):
        backtester.reveal(FORMATS / "result-2")


@pytest.mark.parametrize(
    ("figures", "low", "headline"),
    [
        ((2, 2), 1, "within the predicted range"),
        ((2, 2), -1, "too wide to tell"),
        ((-2, 2), -1, "worse than"),
        ((4, 2), 1, "better than"),
        ((4, 0), 1, "mixed"),
    ],
)
def test_a_reveal_claims_no_more_than_its_intervals_show(revealed, figures, low, headline):
    first, rest = (Prediction.of(2, figure, (low, 3)) for figure in figures)
    changes = {"too_short": False, "rank_ic": first, "cagr": rest, "sharpe": rest, "lead": rest}
    assert headline in reveal_summary("idea", revealed.model_copy(update=changes)).split("\n\n")[1].split(".")[0]
