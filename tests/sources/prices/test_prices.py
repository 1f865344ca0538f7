import pandas as pd
import pytest
from sources.invented import DAYS, SPLIT_DAY, walk

from backtester.sources import store
from backtester.sources.prices.quotes import quotes_table, renewed
from backtester.sources.prices.shares import true_splits, without_other_class
from backtester.sources.web import Absent


def quotes(raw_close, basis=1.0, split=1.0):
    splits = pd.Series(1.0, raw_close.index).mask(raw_close.index == SPLIT_DAY, split)
    return quotes_table(raw_close.index, raw_close * basis, raw_close, splits)


@pytest.mark.parametrize(
    ("listed", "count_after", "expected"),
    [
        (4, 3.97, [4]),
        (1.5, None, [1.5]),
        (1 / 8, 0.13, [1 / 8]),
        (1.05, 1.049, [1.05]),  # a stock dividend
        (1.281, 0.99, []),  # spin-offs, the last with a round ratio by chance
        (1.281, None, []),
        (2, 1.01, []),
        (0.4725, 0.332, [1 / 3]),  # a spin-off with a reverse split
    ],
)
def test_only_what_changes_the_share_count_is_a_split(listed, count_after, expected):
    reports = pd.DataFrame({"filed": pd.to_datetime(["2020-07-20", "2020-10-20"]), "shares": [1.0, count_after]})
    assert true_splits(quotes(walk(1), split=listed), reports).tolist() == expected


def test_a_count_of_a_dearer_class_is_blanked():
    reports = pd.DataFrame({"filed": DAYS[[10, 90]], "shares": [1.6e6, 2.4e9], "equity": 1e11})
    assert without_other_class(reports, quotes(walk(1)))["shares"].isna().tolist() == [True, False]


@pytest.mark.parametrize("kept", [slice(200, None), slice(0, 300), slice(0, None, 2)])
def test_days_that_a_vendor_dropped_are_kept_on_its_new_basis(kept):
    joined = renewed(quotes(walk(1)[:400]), quotes(walk(1)[kept], basis=0.5))
    assert DAYS[:400].isin(joined.index).all()
    assert (joined["adj_close"] / joined["raw_close"]).to_numpy() == pytest.approx(0.5)


@pytest.mark.parametrize("other", [walk(1)[400:], walk(2) * 3])
def test_another_companys_prices_never_replace_the_stored(other):
    with pytest.raises(Absent):
        renewed(quotes(walk(1)[:400]), quotes(other))


@pytest.mark.parametrize(
    ("moment", "last_day"),
    [
        ("2021-06-29 15:00Z", "2021-06-28"),
        ("2021-06-29 22:00Z", "2021-06-29"),
        ("2021-06-27 22:00Z", "2021-06-25"),
    ],
)
def test_a_day_still_trading_is_left_out(monkeypatch, moment, last_day):
    monkeypatch.setattr(store, "now", lambda: pd.Timestamp(moment))
    assert quotes(walk(1)).index[-1] == pd.Timestamp(last_day)
