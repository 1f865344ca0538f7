import numpy as np
import pandas as pd

from backtester.report.log import log_report


def tries(count, **changes):
    random = np.random.default_rng(0)
    numbers, t = np.arange(1, count + 1), random.standard_normal(count)
    kinds = random.choice(["run", "sweep", "signal"], count)
    columns = {
        "id": numbers + 100,
        "project": "value",
        "number": numbers,
        "time": pd.date_range("2024-03-01", periods=count, freq="h", tz="UTC"),
        "kind": kinds,
        "name": "momentum",
        "start": pd.Timestamp("2008-01-02"),
        "end": pd.Timestamp("2023-12-29").date(),
        "rank_ic": t / 100,
        "rank_ic_t": t,
        "p_value": 0.5,
        "cagr": np.where(kinds == "signal", np.nan, 0.08),
        "sharpe": np.where(kinds == "signal", np.nan, 0.5 + t / 10),
        "data": "sp500",
        "config": [f"seed = {number}" for number in numbers],
    }
    return pd.DataFrame(columns | changes)


def test_it_names_the_best_try_and_shows_its_config():
    page = log_report("value", tries(3, rank_ic_t=[np.nan, 2.5, -4.0]))
    assert "The best is try 2," in page
    assert "<pre>seed = 2</pre>" in page
    assert ">2008-01-02<" in page and ">2023-12-29<" in page
    assert page.count("<svg") == 2


def test_the_order_of_the_rows_does_not_matter():
    assert log_report("value", tries(20)[::-1]) == log_report("value", tries(20))


def test_ten_thousand_tries_make_a_small_page():
    page = log_report("value", tries(10_000))
    assert "10,000 tries" in page
    assert page.count("<tr") == 201
    assert len(page) < 800_000


def test_users_text_stays_text():
    text = "</pre><img src=x>"
    page = log_report(text, tries(2, name=text, data=text, config=text))
    assert "<img" not in page
    assert "&lt;img src=x&gt;" in page


def test_one_try_none_and_unknown_figures():
    assert log_report("value", tries(1, sharpe=np.nan)).count("<svg") == 1
    assert "No tries yet" in log_report("value", tries(0))
    page = log_report("value", tries(2, rank_ic=None, rank_ic_t=None, sharpe=np.nan))
    assert "<svg" not in page and "The best is" not in page and ">n/a<" in page
