import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from kit import QUICK, Noise, small_market

import backtester
from backtester import LearningStrategy, Strategy
from backtester.accounting.ledger import Ledger
from backtester.auditing import checks as audit
from backtester.auditing.plausibility import too_good_to_be_true

pytestmark = pytest.mark.xdist_group("vectorbt")  # it compiles once for each process


def failed(source, **options):
    result = backtester.audit(source, small_market(), jobs=2, **options)
    assert result.passed == (not result.findings) and not result.unvouched
    return {check.name for check in result.checks if check.findings}


@pytest.fixture
def one_probe(monkeypatch):
    monkeypatch.setattr(audit, "PROBED_DECISIONS", 1)


def test_a_faint_peek_behind_the_snapshot_is_caught(one_probe):
    class Peeking(Noise):
        def score(self, past):
            everything = past._past.adj_close.base
            return super().score(past) + 1e-3 * np.nanmean(everything)

    result = backtester.audit(Peeking(), small_market(), jobs=2)
    assert [("cut off" in text, "scrambled" in text) for text in result.findings] == [(True, False), (False, True)]


def test_unseeded_randomness_is_caught(one_probe):
    class Dice(Strategy):
        def score(self, past):
            return pd.Series(np.random.default_rng().random(len(past.universe)), past.universe)

    assert failed(Dice()) == {"repeatable"}


def test_state_between_dates_is_caught(monkeypatch):
    class Remembering(Noise):
        def score(self, past):
            self.total = super().score(past).add(getattr(self, "total", 0), fill_value=0)
            return self.total

    monkeypatch.setattr(audit, "PROBED_DECISIONS", 2)
    assert failed(Remembering()) == {"independent of date order"}


def test_reading_the_price_file_fails_the_command(cli, tmp_path, one_probe):
    small_market().save(tmp_path / "data")
    (tmp_path / "cheat.py").write_text(
        "import backtester\n"
        f"PRICES = backtester.Dataset.read({str(tmp_path / 'data')!r}).adj_close\n"
        "class Cheat(backtester.Strategy):\n"
        "    def score(self, past):\n"
        "        return (PRICES.shift(-21) / PRICES).loc[past.date]\n"
    )
    code, output, _ = cli("audit", "cheat.py", "--data", "data")
    assert code == 1 and "The score foretells" in output


def future_returns(market):
    return market.adj_close.shift(-63) / market.adj_close - 1


def test_a_leaking_column_is_named_even_when_the_score_hides_it():
    market = small_market()
    reports = market.fundamentals
    decided = market.adj_close.index.searchsorted(reports["period_end"] + pd.Timedelta(days=62)).clip(
        max=len(market.adj_close) - 1
    )
    hint = future_returns(market).to_numpy()[decided, market.adj_close.columns.get_indexer(reports["ticker"])]
    (finding,) = too_good_to_be_true(
        backtester.backtest(Noise(), replace(market, fundamentals=reports.assign(analyst_view=hint)))
    )
    assert "column 'analyst_view'" in finding


def test_a_leaking_daily_column_is_named():
    market = small_market()
    hints = future_returns(market).stack().rename("hint").rename_axis(["date", "ticker"]).reset_index()
    daily = backtester.Dataset.from_frames(market.adj_close, daily=hints).daily
    (finding,) = too_good_to_be_true(backtester.backtest(Noise(), replace(market, daily=daily)))
    assert "daily column 'hint'" in finding


def test_a_leaking_feature_is_named():
    class Leaky(LearningStrategy):
        def features(self, past):
            return past.ratios[["net_margin"]].assign(oracle=-future_returns(small_market()).loc[past.date])

    findings = list(too_good_to_be_true(backtester.backtest(Leaky(train_quarters=1), small_market(), jobs=1)))
    assert [text.split(" foretells")[0] for text in findings] == ["The score", "The feature 'oracle'"]


@pytest.mark.parametrize(("leak", "caught"), [("ic 0.2", False), ("winners only", True), ("one quarter", True)])
def test_where_plausible_ends(leak, caught):
    market = backtester.simulate_market(signal=0, companies=300, years=5)
    future = future_returns(market)

    class Partly(Noise):
        def score(self, past):
            noise, truth = super().score(past), future.loc[past.date, past.universe].rank(pct=True).fillna(0.5)
            if leak == "winners only":
                return noise + (truth > 0.96)
            return noise + truth * (0.22 if leak == "ic 0.2" else 99 * (past.date == pd.Timestamp("2022-03-03")))

    assert bool(list(too_good_to_be_true(backtester.backtest(Partly(), market)))) == caught


@pytest.mark.parametrize(
    ("simulated", "share", "caught"), [(False, 0.12, True), (True, 0.12, False), (False, 0, False)]
)
def test_a_modest_ic_that_is_too_steady_is_a_finding_on_real_data(simulated, share, caught):
    market = replace(backtester.simulate_market(signal=0, companies=500, years=5), simulated=simulated)
    future = (market.adj_close.shift(-22) / market.adj_close.shift(-1)).rank(axis=1, pct=True)
    scores = share * future + np.random.default_rng(0).random(future.shape)
    findings = too_good_to_be_true(backtester.backtest(scores, market, rebalance="monthly"))
    assert ["too steady" in text for text in findings] == [True] * caught


def test_state_that_shows_only_forwards_is_caught(monkeypatch):
    class Smoothing(Noise):
        def score(self, past):
            is_later, self.last = past.date > getattr(self, "last", past.date), past.date
            return super().score(past) + is_later

    monkeypatch.setattr(audit, "PROBED_DECISIONS", 2)
    assert failed(Smoothing()) == {"independent of date order"}


def test_a_ledger_that_loses_money_is_caught(monkeypatch):
    rebalance = Ledger.rebalance

    def skimming(ledger, *orders):
        rebalance(ledger, *orders)
        ledger.positions *= 1 - 1e-5

    assert audit._replay_gaps(backtester.backtest(Noise(), small_market(), overlay={})) == []
    monkeypatch.setattr(Ledger, "rebalance", skimming)
    assert len(audit._replay_gaps(backtester.backtest(Noise(), small_market(), overlay={}))) == 2


def test_regimes_fitted_on_the_whole_series_are_caught(one_probe, monkeypatch):
    def with_hindsight(timeline, dates, *_):
        return backtester.regimes(timeline.dataset, k=3).days["regime"][dates[0] :]

    monkeypatch.setattr("backtester.backtesting.session.walk_regimes", with_hindsight)
    monkeypatch.setattr(audit, "PROBED_DECISIONS", 2)
    assert failed(Noise(), overlay={}, end="2023-01-01") == {"regimes blind to the future"}


@pytest.mark.parametrize("name", ["cluster_forest", "momentum", "value", "quality", "low_volatility"])
def test_every_built_in_passes(name, one_probe):
    assert failed(name, strategy=QUICK if name == "cluster_forest" else {}) == set()


@pytest.mark.parametrize("flags", [[], ["--learning"]])
def test_a_new_strategy_runs_and_passes(cli, flags, one_probe):
    assert cli("new", "my-idea", *flags)[0] == 0
    small = ["--set=demo.companies=50", "--set=demo.years=3"]
    assert cli("run", "my-idea.toml", *small)[0] == 0
    code, output, _ = cli("audit", "my-idea.toml", *small)
    assert (code, "No leak found" in output, "simulated" in output) == (0, True, True)
    assert cli("new", "my-idea")[0] == 2


def test_to_vectorbt_has_the_same_values_and_a_252_day_year(tmp_path):
    market = small_market()
    market = replace(
        market, market=market.market[["benchmark"]], delistings=market.delistings.assign(**{"return": -1.0})
    )
    result = backtester.run(Noise(), market, portfolio={"top": 40})
    assert (result.trades["reason"] == "delisted").any()
    portfolio = backtester.Result.load(result.save(tmp_path)).to_vectorbt(market)
    assert portfolio.value().tolist() == pytest.approx(result.equity["strategy"].tolist(), rel=1e-6)
    # vectorbt counts the first day's return of zero.
    assert portfolio.sharpe_ratio() == pytest.approx(result.metrics["strategy"]["sharpe"], rel=0.01)
    with pytest.raises(backtester.InputError, match="have changed"):
        result.to_vectorbt(small_market(seed=1))


def test_without_vectorbt_the_replay_is_skipped_and_says_so(one_probe, monkeypatch):
    monkeypatch.setitem(sys.modules, "vectorbt", None)
    report = backtester.audit(Noise(), small_market())
    assert report.passed and "skipped replays in vectorbt: vectorbt is not installed" in repr(report)


@pytest.mark.parametrize("rebalance", ["weekly", "monthly", "yearly"])
def test_an_honest_rule_passes_on_any_schedule(one_probe, rebalance):
    assert failed("momentum", rebalance=rebalance) == set()
