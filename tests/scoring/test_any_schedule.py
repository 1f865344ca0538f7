from typing import Literal

import pandas as pd
import pytest
from kit import QUICK, closes, small_market, snapshot
from pandas.testing import assert_series_equal
from sklearn.linear_model import Ridge

import backtester
from backtester import Dataset, InputError, LearningStrategy
from backtester.auditing.altered_future import scrambled
from backtester.backtesting.session import open_session
from backtester.config import Config
from backtester.data.cutting import cut_off
from backtester.runtime.context import Context
from backtester.scoring.today import score_today

SCHEDULES = ["weekly", "monthly", "quarterly", "yearly"]
FITS = []


class Counted(Ridge):
    def fit(self, features, labels):
        FITS.append((features, labels))
        return super().fit(features, labels)


class Trend(LearningStrategy):
    train_quarters = 2

    def features(self, past):
        gain = past.prices.iloc[-1] / past.prices.iloc[-20:].mean()
        return gain.to_frame("gain").assign(then=past.earlier(months=1).date.toordinal() % 7, day=past.date.toordinal())

    def labels(self, features, returns):
        return returns

    def estimator(self):
        return Counted()


def walk(dataset, strategy=Trend, **options):
    backtest = backtester.backtest(strategy, dataset, jobs=1, **options)
    return {decision.date: decision.scores for decision in backtest.walk.decisions}


@pytest.mark.parametrize("horizon", ["quarter", "month"])
@pytest.mark.parametrize("rebalance", SCHEDULES)
def test_nothing_after_a_date_matters_up_to_it(rebalance, horizon):
    market, strategy = small_market(), Trend(horizon=horizon)
    whole = walk(market, strategy, rebalance=rebalance)
    date = list(whole)[len(whole) // 2]
    for altered in (cut_off(market, date), scrambled(market, date, 0)):
        found = walk(altered, strategy, rebalance=rebalance)
        for day in (day for day in whole if day <= date):
            assert_series_equal(found[day], whole[day], check_exact=True)


@pytest.mark.parametrize("horizon", ["quarter", "month"])
def test_one_fit_serves_a_quarter_whatever_the_schedule(horizon):
    walks, fits = {}, {}
    for rebalance in ("weekly", "quarterly"):
        FITS.clear()
        walks[rebalance] = walk(small_market(), Trend(horizon=horizon), rebalance=rebalance)
        fits[rebalance] = [labels.tolist() for _, labels in FITS]
    assert fits["weekly"] == fits["quarterly"]
    shared = walks["weekly"].keys() & walks["quarterly"].keys()
    assert shared
    for date in shared:
        assert_series_equal(walks["weekly"][date], walks["quarterly"][date], check_exact=True)


def test_monthly_labels_last_a_month_and_have_ended_at_the_fit():
    prices = closes(A=list(range(100, 400)))
    FITS.clear()
    scores = walk(Dataset.from_frames(prices), Trend(horizon="month", train_quarters=1), rebalance="monthly")
    features, labels = FITS[1]  # of 2020-08-31
    days = [pd.Timestamp.fromordinal(int(day)).strftime("%m-%d") for day in features["day"]]
    assert days == ["05-01", "06-01", "07-01"]
    assert labels[-1] == pytest.approx(prices["A"]["2020-08-03"] / prices["A"]["2020-07-01"] - 1)
    assert min(scores) == pd.Timestamp("2020-06-01")


@pytest.mark.parametrize("rebalance", SCHEDULES)
def test_today_s_scores_are_the_backtest_s(rebalance):
    date, expected = list(walk(small_market(), rebalance=rebalance).items())[-2]
    config = Config(strategy={"use": Trend}, rebalance=rebalance, end=date.date())
    with open_session(small_market(), 1, False) as session:
        (today,) = score_today(session.strategy(config), session.timeline(config), config, session.workers).decisions
    assert_series_equal(today.scores, expected, check_exact=True)


def test_regimes_are_the_same_on_every_schedule():
    found = []
    for rebalance in SCHEDULES:
        config = Config(strategy={"use": "momentum"}, rebalance=rebalance)
        with open_session(small_market(), 1, False) as session:
            found.append(session.backtest(config, session.strategy(config)).regimes)
    table = pd.concat(found, axis=1, join="inner").dropna(how="all")
    assert len(table) > 100
    assert (table.nunique(axis=1, dropna=False) == 1).all()


class Days(Trend):
    horizon: int = 5


class Choice(Trend):
    horizon: Literal["week", "month"] = "month"


class Constant(Trend):
    horizon = 5


class Argument(Trend):
    def __init__(self, horizon=5):
        self.horizon = horizon
        super().__init__()


class Attribute(Trend):
    def __init__(self):
        super().__init__()
        self.horizon = 5


@pytest.mark.parametrize("kind", [Days, Choice, Constant, Argument, Attribute])
def test_a_subclass_keeps_a_horizon_of_its_own(kind):
    assert kind().horizon == ("month" if kind is Choice else 5)
    found, expected = (pd.concat(walk(small_market(), each)) for each in (kind, Trend))
    assert_series_equal(found, expected)


def test_an_unknown_horizon_is_refused():
    with pytest.raises(InputError, match="horizon"):
        Trend(horizon="week")


@pytest.mark.parametrize(
    ("date", "step", "expected"),
    [
        ("2021-02-01", {"months": 3}, "2020-11-02"),
        ("2021-02-01", {"n": 1}, "2020-11-02"),
        ("2021-01-04", {"months": 1}, "2020-12-04"),
        ("2021-03-31", {"months": 1}, "2021-02-26"),
        ("2021-06-01", {"n": 1}, "2021-03-03"),
        ("2021-06-01", {"months": 3}, "2021-03-01"),
        ("2021-06-01", {"months": 0}, "2021-06-01"),
        ("2020-04-01", {"months": 1}, "2020-03-02"),
        ("2020-04-01", {"months": 2}, "2020-03-01"),  # before the data
    ],
)
def test_looking_back(date, step, expected):
    past = snapshot(Dataset.from_frames(closes(A=list(range(100, 500)))), date)
    assert past.earlier(**step).date == pd.Timestamp(expected)


def test_a_second_monthly_walk_fits_nothing(monkeypatch):
    strategy = {"strategy": QUICK | {"horizon": "month", "train_quarters": 2, "k": 3}}
    first = pd.concat(walk(small_market(), strategy, rebalance="monthly"))
    monkeypatch.setattr(Context, "fit", lambda *_, **__: pytest.fail("fitted again"))
    assert_series_equal(pd.concat(walk(small_market(), strategy, rebalance="monthly")), first)


def test_picks_say_how_often_the_backtest_trades():
    picks = backtester.picks(
        "momentum", data=small_market(), rebalance="weekly", end=small_market().adj_close.index[402].date()
    )
    assert "trades once a week" in " ".join(picks.notes)


def test_a_sweep_varies_the_schedule():
    sweep = backtester.sweep("momentum", {"rebalance": SCHEDULES}, data=small_market(), jobs=1)
    assert sorted(sweep.table["rebalance"]) == sorted(SCHEDULES)
    assert sweep.table["sharpe"].nunique() == len(SCHEDULES)
