import tomllib
from pathlib import Path

import pandas as pd
import pytest
from kit import QUICK, Noise, closes, frame, small_market
from pandas.testing import assert_frame_equal

import backtester
from backtester import Dataset, InputError

FLAT = Dataset.from_frames(closes(days=280, **{name: [10] for name in ("A", "B", "BRK.B")}))
LONG = frame(
    """date ticker score
    2020-05-01 A 1
    2020-05-01 B -2
    2020-06-01 BRK-B 3
    2020-06-02 B 9
    2020-06-02 GONE 5"""
)


def scores_at(source, **options):
    table = backtester.backtest(source, FLAT, **options).scores.dropna()
    return {
        f"{date:%m-%d}": dict(zip(rows["ticker"], rows["score"], strict=True)) for date, rows in table.groupby("date")
    }


def forms(folder):
    wide = LONG.pivot(index="date", columns="ticker", values="score")
    factor = LONG.assign(date=LONG["date"].dt.tz_localize("UTC")).set_index(["date", "ticker"])["score"]
    wide.to_excel(folder / "wide.xlsx")
    LONG.set_axis(["Date", "Symbol", "My signal"], axis=1).to_csv(
        folder / "long.csv", sep=";", index=False, decimal=","
    )
    (folder / "study.toml").write_text('[strategy]\nuse = "long.csv"')
    by_asset = factor.rename_axis(["date", "asset"]).rename("factor")
    files = [folder / name for name in ("wide.xlsx", "long.csv", "study.toml")]
    return [LONG, wide, by_asset, by_asset.to_frame(), factor.rename_axis([None, None]), *files]


def test_a_decision_takes_the_latest_score_that_is_not_too_old_in_every_form(tmp_path):
    for form in forms(tmp_path):
        assert scores_at(form) == {"06-01": {"BRK.B": 3, "A": 1, "B": -2}, "08-31": {"B": 9, "BRK.B": 3}}
    assert scores_at(LONG, strategy={"max_age_days": 0}) == {"06-01": {"BRK.B": 3}}


def test_the_run_begins_with_the_scores_and_names_what_it_could_not_use():
    result = backtester.run(LONG, FLAT)
    assert result.metrics["start"] == "2020-06-01"
    assert "1 of the 4 tickers in the scores DataFrame match nothing in the dataset: GONE." in result.metrics["notes"]
    assert any("At 2 of 4 decisions none is" in note for note in result.metrics["notes"])
    with pytest.raises(InputError, match="given in Python"):
        backtester.run(tomllib.loads(result.config), FLAT)


def test_false_in_a_table_is_never_bought(tmp_path):
    (tmp_path / "screen.csv").write_text("date,A,B\n2020-03-02,TRUE,FALSE\n")
    for screen in (
        tmp_path / "screen.csv",
        frame("date ticker\n2020-03-02 A\n2020-03-02 B").assign(score=[True, False]),
    ):
        assert set(backtester.backtest(screen, FLAT).holdings["ticker"]) == {"A"}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (LONG.assign(ticker=list("VWXYZ")), "None of the tickers"),
        (LONG.assign(date=pd.Timestamp("2031-01-01")).drop_duplicates("ticker"), "run from 2031-01-01"),
        (LONG.rename(columns={"score": "x"}).assign(y=1), "2 that could be it"),
        (LONG.rename(columns={"score": "Rank"}), "best 'Rank' or the worst"),
        (LONG.assign(ticker="A"), "with other values"),
        (LONG.replace("GONE", "BRK.B"), "several ways"),
        (LONG.assign(score=None), "holds no scores"),
        (LONG.assign(score="high"), "not a number"),
    ],
)
def test_unusable_scores_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        backtester.backtest(table, FLAT)


class Fickle(Noise):
    def score(self, past):
        return super().score(past)[lambda scores: scores > 0.3].round(1)


@pytest.mark.parametrize(
    ("source", "rebalance"), [({"strategy": QUICK}, "quarterly"), ("momentum", "monthly"), (Fickle(), "weekly")]
)
def test_a_run_s_own_scores_give_its_equity_exactly(source, rebalance, tmp_path):
    original = backtester.run(source, small_market(), rebalance=rebalance)
    again = backtester.backtest(original.save(tmp_path) / "scores.csv", small_market(), rebalance=rebalance)
    assert_frame_equal(again.equity, original.equity, check_exact=True)
    assert_frame_equal(backtester.Result.load(tmp_path).scores, original.scores)


def test_every_command_takes_a_table(cli):
    small_market().save("market")
    backtester.backtest("value", small_market()).scores.to_parquet("mine.parquet")
    for command in ("run", "picks", "sweep --vary strategy.max_age_days=50,100 --vary rebalance=monthly,quarterly"):
        code, _, errors = cli(*command.split(), "mine.parquet", "--data", "market")
        assert code == 0, errors
    assert cli("run", "reports/mine/config.toml", "--out", "again")[0] == 0
    assert Path("again/equity.csv").read_text() == Path("reports/mine/equity.csv").read_text()
    assert cli("audit", "mine.parquet", "--data", "market")[0] == 0


@pytest.mark.parametrize("header", ["known", "Release Date", "filed"])
def test_scores_and_daily_rows_wait_until_they_are_known(header):
    late = LONG[:2].assign(**{header: ["2020-06-02", None]})
    assert scores_at(late) == {"06-01": {"B": -2}, "08-31": {"A": 1}}
    dataset = Dataset.from_frames(FLAT.adj_close, daily=late)
    assert backtester.snapshot(dataset, "2020-06-01").daily("score").count().to_dict() == {"A": 0, "B": 1, "BRK.B": 0}
