import json

import numpy as np
import pandas as pd
import pytest
from sources.invented import fact, facts_document

from backtester.sources.edgar.company_facts import FactsFile, read_company
from backtester.sources.edgar.public_float import with_float_shares
from backtester.sources.prices.shares import without_other_class

FILED = {"2019-06-30": "2019-08-01", "2019-09-30": "2019-11-01", "2019-12-31": "2020-02-14", "2020-03-31": "2020-05-01"}
NAN = float("nan")


def floated(dollars, day="2019-06-30", filed="2020-02-14"):
    return fact("EntityPublicFloat", dollars, day, filed)


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ([floated(5e8)], [NAN, NAN, 1e7, 2e7]),
        ([floated(5e8), floated(9e8, "2020-01-31", "2020-06-01")], [NAN, NAN, 1e7, 2e7]),
        (
            [floated(5e8), fact("EntityCommonStockSharesOutstanding", 1.25e7, "2019-07-20", "2019-08-01")],
            [1.25e7, NAN, 1.25e7, 2.5e7],
        ),
        (
            [floated(5e8), fact("EntityCommonStockSharesOutstanding", 2e8, "2019-07-20", "2019-08-01")],
            [2e8, *[NAN] * 3],
        ),
        ([floated(5e11)], [NAN] * 4),
        ([floated(0)], [NAN] * 4),
        ([floated(5e8, "2017-06-30")], [NAN] * 4),
        ([], [NAN] * 4),
    ],
    ids=[
        "from its filing on",
        "not a later one",
        "with insiders",
        "minor class",
        "wrong scale",
        "zero",
        "stale",
        "none",
    ],
)
def test_a_missing_count_comes_from_the_float_and_follows_splits(tmp_path, facts, expected):
    sheets = [fact("Assets", 1e9, end, filed) for end, filed in FILED.items()]
    files = [FactsFile(tmp_path / "facts.json")]
    files[0].path.write_text(json.dumps(facts_document(sheets + facts)))
    quotes = pd.DataFrame({"raw_close": 50.0, "split": 0.0}, pd.bdate_range("2017", "2021"))
    quotes.loc["2019-07-01":, "raw_close"] = 80.0
    quotes.loc["2020-03-02", "split"] = 2.0
    np.testing.assert_array_equal(with_float_shares(read_company(files), quotes, files)["shares"], expected)
    assert with_float_shares(read_company([]), quotes, []).empty


@pytest.fixture(scope="module")
def recorded(shared):
    """By ticker: reports, quotes and files."""
    folder = shared / "recordings" / "edgar"
    index = pd.read_csv(folder / "index.csv").query("file.str.startswith('companyfacts')")
    prices = pd.read_parquet(shared / "sp500" / "prices.parquet").astype({"date": "datetime64[ns]"})
    splits = pd.read_csv(shared / "sp500" / "splits.csv", parse_dates=["date"])
    companies = {}
    for ticker, file in zip(index["ticker"].str.replace("-", "."), index["file"], strict=True):
        if len(quotes := prices[prices["ticker"] == ticker].set_index("date")):
            quotes["split"] = splits[splits["ticker"] == ticker].set_index("date")["ratio"]
            files = [FactsFile(folder / file)]
            companies[ticker] = without_other_class(read_company(files), quotes), quotes, files
    return companies


@pytest.mark.real_data
@pytest.mark.parametrize(("ticker", "dollars", "price"), [("BRK.B", 625.5e9, 341.0), ("V", 439.3e9, 279.08)])
def test_berkshire_and_visa_have_a_count_every_quarter(recorded, ticker, dollars, price):
    counts = with_float_shares(*recorded[ticker]).query("'2012' < filed < '2025'").dropna(subset="shares")
    assert len(counts) == 52
    assert counts.sort_values("filed")["shares"].iloc[-1] == pytest.approx(dollars / price, rel=0.1)


@pytest.mark.real_data
def test_with_counts_withheld_the_float_comes_close_to_the_reference(recorded, shared):
    estimates = {
        ticker: with_float_shares(reports.assign(shares=NAN), quotes, files)
        for ticker, (reports, quotes, files) in recorded.items()
    }
    ours = pd.concat(estimates, names=["ticker"]).reset_index("ticker")
    reference = pd.read_parquet(shared / "sp500" / "fundamentals.parquet").astype({"filed": "datetime64[ns]"})
    both = ours.dropna(subset="shares").merge(reference.dropna(subset="shares"), on=["ticker", "filed"])
    error = (both["shares_x"] / both["shares_y"] - 1).abs()
    assert len(error) > 700
    assert error.median() < 0.06
    assert (error < 0.2).mean() > 0.85
