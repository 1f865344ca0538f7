import numpy as np
import pandas as pd
import pytest
from sources.invented import DAYS, walk

from backtester.data.checks.blemishes import blemishes
from backtester.data.dataset import Dataset
from backtester.sources.prices.false_jumps import repaired
from backtester.sources.prices.splice import priced, source_spans, spliced

TRUE = walk(1)


def quotes(basis=1.0, split_on=None, adj_close=TRUE):
    split = pd.Series(1.0, DAYS).mask(split_on == np.arange(len(DAYS)), 2.0)
    return pd.DataFrame({"adj_close": adj_close * basis, "raw_close": TRUE / split.cumprod(), "split": split})


@pytest.mark.parametrize("split_on", [100, 299, 300, 400])
@pytest.mark.parametrize(
    ("better", "lesser"),
    [
        (np.s_[300:], np.s_[:350]),
        (np.s_[300:], np.s_[:300]),
        (np.s_[:300], np.s_[300:]),
        (np.s_[:300], np.s_[250::3]),
        (np.s_[:300], np.s_[251::3]),
        (np.r_[:300, 450:600], np.s_[::3]),
    ],
)
def test_a_seam_adds_no_return_and_a_split_counts_once(better, lesser, split_on):
    def kept(table, rows):
        return priced(table.assign(adj_close=table["adj_close"].iloc[rows]))

    first, second = kept(quotes(0.5, split_on), better), kept(quotes(3, split_on), lesser)
    joined = spliced({"first": first, "second": second})
    assert joined["adj_close"].to_numpy() == pytest.approx(0.5 * TRUE[joined.index].to_numpy())
    assert (joined["raw_close"] * joined["split"].cumprod()).to_numpy() == pytest.approx(TRUE[joined.index].to_numpy())
    assert list(joined.index) == list(first.index.union(second.index))
    spans = source_spans(joined.reset_index().assign(ticker="A"))
    assert spans.groupby("source")["days"].sum()["first"] == len(first)


@pytest.mark.parametrize("rows", [np.s_[250:], np.s_[300:]], ids=["with shared days", "without"])
def test_another_company_is_not_joined_on(rows):
    other = quotes().iloc[rows] * [3, 3, 1]
    assert len(spliced({"first": quotes().iloc[:300], "second": other})) == 300


def test_a_short_hole_stays_open():
    assert DAYS[50] not in spliced({"first": quotes().drop(DAYS[50]), "second": quotes()}).index


def stepped(factor, row=200):
    return TRUE.mask(DAYS[row] <= DAYS, TRUE * factor)


def as_traded(closes):
    return pd.DataFrame({"adj_close": closes, "raw_close": closes, "split": 1.0})


@pytest.mark.parametrize(
    ("yahoo", "witnesses", "source"),
    [
        (quotes(adj_close=stepped(1.56)), {}, "close"),
        (as_traded(stepped(0.76)), {"wiki": quotes(2)}, "wiki"),
        (quotes(adj_close=stepped(1.56)), {"wiki": as_traded(stepped(0.76))}, "close"),
    ],
)
def test_a_false_jump_is_repaired(yahoo, witnesses, source):
    mended, (repair,) = repaired(yahoo, witnesses)
    assert (repair.date, repair.source) == (DAYS[200], source)
    assert mended["adj_close"].pct_change()[1:].to_numpy() == pytest.approx(TRUE.pct_change()[1:].to_numpy())


@pytest.mark.parametrize(
    ("yahoo", "witness"),
    [
        (as_traded(stepped(0.6)), as_traded(stepped(0.6))),
        (as_traded(stepped(0.6)), as_traded(stepped(0.6, row=201))),
        (as_traded(stepped(0.6)), as_traded(walk(2))),
        (quotes().assign(raw_close=stepped(0.5)), as_traded(stepped(0.5))),
    ],
    ids=["a crash", "a late witness", "another company", "a large dividend that the witness lacks"],
)
def test_a_real_move_is_left(yahoo, witness):
    assert repaired(yahoo, {"wiki": witness})[1] == []


@pytest.mark.parametrize(("factor", "raw_close"), [(1.61, None), (1.38, TRUE), (0.76, TRUE)])
def test_check_flags_a_jump_that_was_not_repaired(factor, raw_close):
    traded = None if raw_close is None else raw_close.to_frame("A")
    found = blemishes(Dataset.from_frames(stepped(factor).to_frame("A"), raw_close=traded))
    assert found.query("kind == 'jump'")["date"].tolist() == [DAYS[200]]


@pytest.mark.real_data
def test_danahers_recorded_jump_is_repaired_from_tiingos_record(shared):
    def read(file, dates):
        return pd.read_csv(shared / "recordings" / file, index_col=dates, parse_dates=True).tz_localize(None)

    yahoo = as_traded(read("yahoo/false-jumps/yahoo_adj_DHR.csv", "Date")["Close"])
    _, (repair,) = repaired(yahoo, {"tiingo": as_traded(read("tiingo/tiingo_DHR_2016.csv", "date")["adjClose"])})
    assert (repair.was, repair.now) == pytest.approx((0.61, 0.03), abs=0.01)
