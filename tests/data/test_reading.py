"""A table as people save it reads as the clean one does, or is refused with the cause."""

import datetime as dt
import io

import numpy as np
import pandas as pd
import pytest

from backtester.data.prices import read_prices
from backtester.data.series import read_closes, read_titles
from backtester.errors import InputError

CLEAN = "date,ticker,adj_close\n2020-01-02,A,1010.5\n2020-01-02,B,20.25\n2020-01-13,A,1011\n"
CLOSES = {"A": [1010.5, 1011], "B": [20.25, np.nan]}
DAYS = pd.DatetimeIndex(["2020-01-02", "2020-01-13"]).as_unit("ns")


def dated(first, second):
    return CLEAN.replace("2020-01-02", first).replace("2020-01-13", second)


def assert_clean(source):
    pd.testing.assert_frame_equal(read_prices(source)[0], pd.DataFrame(CLOSES, DAYS), check_names=False)


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return tmp_path / "table.csv"

    return save


FORMS = {
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1010", "1.010"),
    "tabs": CLEAN.replace(",", "\t").replace("\n", "\r\n"),
    "spaces": CLEAN.replace(",", ", "),
    "header": CLEAN.replace("date,ticker,adj_close", "\ufeffDate, Symbol ,Adj Close"),
    "title": "Prices; daily, in USD\nDate,2024-05-01\n\n" + CLEAN,
    "empty rows": CLEAN.replace("20.25\n", "20.25\n\n  \n,,\n") + "Total,,2041.75\n",
    "repeats": CLEAN + "2020-01-02,A,1010.5\n2020-01-02,B,\n",
    "currency": CLEAN.replace("1010.5", '"$1,010.50"'),
    "day first": dated("02/01/2020", "13/01/2020"),
    "month first": dated("1/2/20", "1/13/20"),
    "month names": dated('"January 2nd, 2020"', "13-Jan-20"),
    "digits": dated("20200102", "43843"),
    "zones": dated("2020-01-02T23:30:00-05:00", "2020-01-13 00:00:00+09:00"),
    "wide": ",B,A\n2020-01-13,n/a,1011\n2020-01-04,,\n2020-01-02,20.25,1010.5\n",
    "yfinance": "Price,Close,Close,Low\nTicker,A,B,A\nDate,,,\n2020-01-02,1010.5,20.25,1\n2020-01-13,1011,,1\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form_reads_as_the_clean_file(saved, form):
    assert_clean(saved(FORMS[form]))


def test_frames_workbooks_and_parquet_read_as_the_clean_file(tmp_path):
    long, wide = pd.read_csv(io.StringIO(CLEAN), parse_dates=["date"]), pd.DataFrame(CLOSES, DAYS)
    with pd.ExcelWriter(tmp_path / "p.xlsx") as book:
        pd.DataFrame({"Notes": ["from a vendor"]}).to_excel(book, sheet_name="About")
        long.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
    wide.tz_localize("Asia/Tokyo").to_parquet(tmp_path / "p.parquet")
    assert_clean(tmp_path / "p.xlsx")
    assert_clean(tmp_path / "p.parquet")
    assert_clean(long[::-1].set_index(["date", "ticker"]))
    assert_clean(wide.set_axis([dt.date(2020, 1, 2), dt.date(2020, 1, 13)]))
    assert_clean(pd.concat({"Close": wide * 2, "Adj Close": wide}, axis=1))


def test_tickers_stay_as_written(saved):
    tickers = sorted(["NA", "NULL", "TRUE", "007", "BRK.B", "DELL~2013", "DAY", "LOW", "OPEN"])
    long = "date,ticker,adj_close\n" + "".join(f"2020-01-02,{ticker},1\n" for ticker in tickers)
    wide = f",{','.join(tickers)}\n2020-01-02{',1' * len(tickers)}\n"
    for text in (long, wide):
        assert list(read_prices(saved(text))[0]) == list(read_closes(saved(text))) == tickers


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (dated("01/02/2020", "01/03/2020"), "row 2.*day first or month first"),
        (dated("14/01/2020", "01/13/2020"), "another order"),
        (dated("2020-01-02", "2020-02-30"), "row 4.*'2020-02-30' is not a date"),
        ("date;A\n2020-01-02;1.234\n", "row 2.*decimal mark or a thousands mark"),
        ("date;A\n2020-01-02;1,5\n2020-01-03;1.5\n", "row 3.*not a number"),
        ("date,A,B\n2020-01-02,1,1.2bn\n", "B '1.2bn' is not a number"),
        ("date,A,B\n2020-01-02,1\n", "row 2.*2 cells"),
        ("date,A,A\n2020-01-02,1,2\n", "2 columns for 'A'"),
        ("title\n\n" + CLEAN.replace("1011", "0"), r"row 6 \(A, 2020-01-13\).*zero or less"),
        (CLEAN.replace("1011", "1,011"), "row 4.*4 cells"),
        (CLEAN.replace("1011", "inf"), "not a finite number"),
        (CLEAN + "2020-01-02,B,21\n", "row 3.*row 5: two different prices"),
        (CLEAN + "2020-01-03,a,21\n", "letter case"),
        (CLEAN.replace("ticker", "tickr"), "no 'ticker' column.*'tickr'"),
        (CLEAN.replace("adj_close", "close"), "no 'adj_close'"),
        ("date,ticker,adj_close\n", "holds no prices"),
        (FORMS["wide"] + "\n" + CLEAN, "data in row 2, above the header"),
        ("", "is empty"),
    ],
)
def test_a_bad_or_ambiguous_file_is_refused(saved, text, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read_prices(saved(text))


def test_too_many_cells_are_refused_before_they_are_laid_out():
    days = pd.date_range("1980-01-01", periods=15_000)
    with pytest.raises(InputError, match="limits are"):
        read_prices(pd.DataFrame({"date": days, "ticker": range(15_000), "adj_close": 1.0}))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("date,market,close\n2020-01-02,17,0\n2020-01-02,18,0.5\n", {"17": [0], "18": [0.5]}),
        ("Date,Open,High,Low,Close,Adj Close,Volume\n2020-01-02,1,2,3,4,5,6\n", {"close": [5]}),
        ("Date,Price,Open,High,Low\n2020-01-02,4,1,2,3\n", {"close": [4]}),
        ("date,market,value\n2020-01-02,1,2\n", {"market": [1], "value": [2]}),
    ],
)
def test_closes(saved, text, expected):
    assert read_closes(saved(text)).to_dict("list") == expected


def test_closes_from_a_series_may_not_be_negative():
    assert read_closes(pd.Series([1, 0], DAYS, name="x")).to_dict("list") == {"x": [1, 0]}
    with pytest.raises(InputError, match="negative"):
        read_closes(pd.Series([1, -1], DAYS))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_titles(saved, encoding):
    path = saved('market,title,category\n007,"Will María win, at last?",politics\n8,,other\n', encoding)
    assert read_titles(path).to_dict() == {"007": "Will María win, at last?"}


def test_one_unusual_character_does_not_make_utf_8_another_encoding(saved):
    assert read_titles(saved("ticker,name\nAAA,\u22120.3\n")).to_dict() == {"AAA": "\u22120.3"}


def test_an_unclosed_quote_does_not_swallow_the_rest(saved):
    with pytest.raises(InputError, match=r"row 2.*never closed"):
        read_titles(saved('ticker,name\nA,"Alpha\nB,Beta\n'))


@pytest.mark.parametrize(
    "rest",
    [
        "Source: a vendor\n",
        '\n"Prices are delayed, and may be wrong."\n\nMade on Jan 14, 2020 at noon\n',
        ",,\nAll of these prices are invented,,\n",
        "\nVolumes\nticker,volume\nA,5\n",
    ],
)
def test_small_print_and_tables_of_another_kind_are_not_data(saved, rest):
    assert_clean(saved(CLEAN + rest))


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_second_table_is_read_neither_with_nor_in_place_of_the_first(saved, gap):
    with pytest.raises(InputError, match="2 tables that may be the prices, headed in rows 1, "):
        read_prices(saved(CLEAN + gap + "date,ticker,adj_close,raw_close\n2020-01-14,A,1,1\n"))
