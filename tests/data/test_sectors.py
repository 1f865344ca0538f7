import pandas as pd
import pytest
from kit import closes, frame, snapshot

from backtester import Dataset
from backtester.auditing.altered_future import scrambled
from backtester.data.cross_section import CrossSection
from backtester.data.cutting import cut_off
from backtester.data.history import History


@pytest.fixture
def dataset():
    return Dataset.from_frames(
        closes("2020-01-01", 100, A=[1], B=[1], C=[1]),
        companies=frame("ticker sector\nA Media\nB Oil"),
        sectors=frame("ticker date sector\nA 2020-02-03 Tech\nA 2020-03-02 Media"),
    )


@pytest.mark.parametrize(("date", "sector"), [("2020-01-31", "?"), ("2020-02-03", "Tech"), ("2020-03-02", "Media")])
def test_a_sector_is_that_of_the_day_whatever_comes_later(dataset, date, sector):
    date = pd.Timestamp(date)
    for version in (dataset, cut_off(dataset, date), scrambled(dataset, date, 0)):
        assert snapshot(version, date).sectors.fillna("?").tolist() == [sector, "Oil", "?"]


def test_the_audit_alters_later_rows(dataset):
    date = pd.Timestamp("2020-02-10")
    assert cut_off(dataset, date).sectors["sector"].tolist() == ["Tech"]
    assert len({scrambled(dataset, date, seed).sectors["sector"][1] for seed in range(8)}) > 1


def test_codes_hold_through_the_run(dataset):
    history = History.of(dataset)
    assert history.sector_names.tolist() == ["Oil", "Tech", "Media"]
    assert [CrossSection(history, day).sector.tolist() for day in (0, 30, 99)] == [[-1, 0, -1], [1, 0, -1], [2, 0, -1]]
    assert history.until(history.calendar[30]).sector_names.tolist() == ["Oil", "Tech"]
