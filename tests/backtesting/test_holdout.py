from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from kit import small_market

import backtester
from backtester import InputError, Result
from backtester.auditing.altered_future import scrambled
from backtester.data.cutting import sealed

DAYS = small_market().adj_close.index
HOLDOUT = DAYS[-260]
EVE = HOLDOUT - pd.Timedelta(days=1)
CONFIG = {"holdout": HOLDOUT.date(), "strategy": {"use": "momentum"}, "overlay": {}}
NOTE = f"The data from {HOLDOUT:%Y-%m-%d} on are held out"


def with_factors():
    returns = np.random.default_rng(0).normal(0, 0.01, (len(DAYS), 2))
    return replace(small_market(), factors=pd.DataFrame(returns, DAYS, ["mkt_rf", "smb"]))


def with_another_future():
    """Every later value and event changed; and a company, a measure and a factor that begin on the day."""
    data = scrambled(with_factors(), EVE, 1)
    late = pd.Series(10.0, DAYS[DAYS >= HOLDOUT])
    report = data.fundamentals.iloc[[0]].assign(filed=HOLDOUT, buzz=1.0)
    spell = data.membership.iloc[[0]].assign(ticker="AAAA", start=HOLDOUT, end=pd.NaT)
    prices = {name: getattr(data, name) for name in ("adj_close", "raw_close", "volume")}
    return replace(
        data,
        **{name: table.assign(AAAA=late).sort_index(axis=1) for name, table in prices.items() if table is not None},
        companies=pd.concat([data.companies.iloc[[0]].assign(ticker="AAAA", sector="New"), data.companies]),
        membership=pd.concat([spell, data.membership], ignore_index=True),
        fundamentals=pd.concat([data.fundamentals, report], ignore_index=True),
        factors=data.factors.assign(late=late / 1000),
    )


def saved(result, folder):
    return {path.name: path.read_bytes() for path in result.save(folder).iterdir() if path.is_file()}


COMMANDS = {
    "run": lambda data: backtester.run(CONFIG, data, jobs=1),
    "sweep": lambda data: backtester.sweep(CONFIG, {"portfolio.top": [5, 8]}, data=data, jobs=1),
    "signal": lambda data: backtester.signal(CONFIG, beyond="book_to_price", data=data, jobs=1),
}


@pytest.mark.parametrize(("command", "as_folder"), [("run", True), *((name, False) for name in COMMANDS)])
def test_the_sealed_years_change_no_saved_file(command, as_folder, tmp_path):
    files = []
    for data in (with_factors(), with_another_future()):
        result = COMMANDS[command](data.save(tmp_path / "data") if as_folder else data)
        files.append(saved(result, tmp_path / "out"))
    assert [name for name in files[0] if files[0][name] != files[1][name]] == []
    assert NOTE in repr(result) and NOTE in result.report()


def test_the_day_before_is_not_sealed():
    changed = scrambled(small_market(), DAYS[-262], 0)
    assert sealed(small_market(), HOLDOUT.date()).adj_close.index[-1] == DAYS[-261]
    assert sealed(changed, HOLDOUT.date()).fingerprint != sealed(small_market(), HOLDOUT.date()).fingerprint


def test_later_rows_of_a_table_of_scores_change_no_saved_file(tmp_path):
    scores = small_market().adj_close.iloc[100:400:20]  # they run out early, which a note says with their span
    later = small_market().adj_close[HOLDOUT:].assign(STRANGER=1.0)
    first, second = (
        saved(backtester.run(table, small_market(), holdout=HOLDOUT.date(), jobs=1), tmp_path / "out")
        for table in (scores, pd.concat([scores, later]))
    )
    assert first == second


def test_a_sealed_run_replays_in_vectorbt(tmp_path):
    pytest.importorskip("vectorbt")
    result = COMMANDS["run"](small_market())
    loaded = Result.load(result.save(tmp_path / "out"))
    for portfolio in (result.to_vectorbt(), loaded.to_vectorbt(small_market())):
        assert portfolio.value().iloc[-1] == pytest.approx(result.equity["strategy"].iloc[-1])


def test_the_audit_says_so():
    audit = backtester.audit(CONFIG, small_market(), jobs=1)
    assert audit.passed and NOTE in repr(audit)


def test_picks_are_not_limited():
    assert backtester.picks(CONFIG, small_market(), jobs=1).date == DAYS[-1]


def test_refusals():
    data = small_market()
    with pytest.raises(InputError, match="must come before holdout"):
        backtester.run(CONFIG, data, start=HOLDOUT.date())
    with pytest.raises(InputError, match="seals all the prices"):
        backtester.run(CONFIG, data, holdout="1900-01-01")
    for key, values in (("holdout", "2020-01-01,2021-01-01"), ("project", "a,b")):
        with pytest.raises(InputError, match=f"{key} cannot vary"):
            backtester.sweep(CONFIG, {key: values}, data=data)
        with pytest.raises(InputError, match=f"but {key} is"):
            backtester.signal(*(CONFIG | {key: value} for value in values.split(",")), data=data)
