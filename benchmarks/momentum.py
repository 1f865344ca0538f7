"""One momentum rule in bt, vectorbt or backtester; prints the final value.

    python benchmarks/momentum.py DATA bt|vectorbt|backtester

DATA is a saved dataset without gaps, as speed.py makes it.
Each month: long the top fifth of members by 12-1 month return and short the bottom fifth, at equal weights, filled at
the next close. There are no costs, fees or interest on cash, which the three would each book differently.
"""

import sys
from pathlib import Path

import pandas as pd

DATA, TOOL = Path(sys.argv[1]), sys.argv[2]
START, CAPITAL = "2008-01-01", 100_000.0


def prices_and_weights() -> tuple[pd.DataFrame, pd.DataFrame]:
    """What a user of bt or vectorbt must write first. Only the columns ever held are passed on."""
    prices = pd.read_parquet(DATA / "prices.parquet", columns=["date", "ticker", "adj_close"])
    prices["date"] = pd.to_datetime(prices["date"])
    closes = prices.pivot(index="date", columns="ticker", values="adj_close").astype(float)
    spells = pd.read_parquet(DATA / "membership.parquet").sort_values(["start", "ticker"])
    ciks = pd.read_parquet(DATA / "companies.parquet").set_index("ticker")["cik"]
    spells["company"] = spells["ticker"].map(ciks.dropna().astype(str)).fillna(spells["ticker"])
    due = pd.date_range(START, closes.index[-1], freq="MS")
    weights = {}
    for day in closes.index.searchsorted(due):
        date = closes.index[day]
        members = spells[(spells["start"] <= date) & ~(spells["end"] <= date)].drop_duplicates("company")["ticker"]
        universe = closes.iloc[day].dropna().index.intersection(members)
        ranked = (closes.iloc[day - 20] / closes.iloc[day - 251])[universe].dropna().sort_values().index
        fifth = len(ranked) // 5
        weights[closes.index[day + 1]] = pd.Series(
            [-1 / fifth] * fifth + [1 / fifth] * fifth, [*ranked[:fifth], *ranked[-fifth:]]
        )
    table = pd.DataFrame(weights).T.fillna(0)
    return closes[table.columns].ffill().bfill()[START:], table


def with_bt() -> float:
    import bt

    closes, weights = prices_and_weights()
    strategy = bt.Strategy("momentum", [bt.algos.WeighTarget(weights), bt.algos.Rebalance()])
    backtest = bt.Backtest(strategy, closes, initial_capital=CAPITAL, integer_positions=False, progress_bar=False)
    backtest.run()
    return backtest.strategy.values.iloc[-1]


def with_vectorbt() -> float:
    import vectorbt

    closes, weights = prices_and_weights()
    sharing = {"group_by": True, "cash_sharing": True, "call_seq": "auto", "init_cash": CAPITAL}
    portfolio = vectorbt.Portfolio.from_orders(
        closes, weights.reindex(closes.index), size_type="targetpercent", **sharing
    )
    return portfolio.value().iloc[-1]


def with_backtester() -> float:
    from dataclasses import replace

    import backtester

    dataset = backtester.Dataset.read(DATA)
    no_interest = replace(dataset, market=dataset.market[[]])
    rule = {"top": "20%", "bottom": "20%", "cost_bps": 0, "borrow_bps": 0, "capital": CAPITAL}
    return backtester.backtest(
        "momentum", no_interest, start=START, rebalance="monthly", portfolio=rule
    ).book.equity.iloc[-1]


print({"bt": with_bt, "vectorbt": with_vectorbt, "backtester": with_backtester}[TOOL]())
