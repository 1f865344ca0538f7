"""The flagship as a careful user would script it with pandas and scikit-learn: the yardstick for speed.

    python benchmarks/plain.py DATA [--k 11] [--deciles]

It keeps the same timing rules and does the same fits. It has no cache, evaluation or report.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import RobustScaler

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--start", default="2008-01-01")
parser.add_argument("--k", type=int, help="fix k instead of choosing it by silhouette")
parser.add_argument("--deciles", action="store_true", help="give the forest deciles, as backtester does")
options = parser.parse_args()

FLOWS = ["revenue", "net_income", "operating_cash_flow", "capex"]
TRAIN_QUARTERS, TOP, COST = 12, 10, 0.001

prices = pd.read_parquet(options.data / "prices.parquet")
prices["date"] = pd.to_datetime(prices["date"])
wide = prices.pivot(index="date", columns="ticker").astype(float)
adjusted, traded = wide["adj_close"], wide["raw_close"]
marks, calendar = adjusted.ffill(), adjusted.index
members = pd.read_csv(options.data / "membership.csv", parse_dates=["start", "end"])
splits = pd.read_csv(options.data / "splits.csv", parse_dates=["date"])
rate = pd.read_csv(options.data / "market.csv", parse_dates=["date"], index_col="date")["risk_free"]
for ticker, date, gain in pd.read_csv(options.data / "delistings.csv", parse_dates=["date"]).to_numpy():
    marks.loc[date:, ticker] = marks.at[date, ticker] * (1 + gain)

reports = pd.read_parquet(options.data / "fundamentals.parquet")
reports[["period_end", "filed"]] = reports[["period_end", "filed"]].apply(pd.to_datetime)
reports = reports.sort_values(["ticker", "period_end"], ignore_index=True)
by_company = reports.groupby("ticker")
whole_year = (reports["period_end"] - by_company["period_end"].shift(3)).dt.days.between(240, 310)
reports[FLOWS] = by_company[FLOWS].rolling(4).sum().droplevel(0).where(whole_year)
reports[["old_revenue", "old_assets"]] = reports.groupby("ticker")[["revenue", "total_assets"]].shift(4)
reports["known"] = (reports["filed"] + pd.Timedelta(days=1)).fillna(reports["period_end"] + pd.Timedelta(days=90))
reports["counted"] = reports["filed"].fillna(reports["period_end"] + pd.Timedelta(days=30))


def scaled_ratios(date: pd.Timestamp) -> pd.DataFrame:
    current = members[(members["start"] <= date) & ~(members["end"] <= date)]["ticker"]
    universe = adjusted.loc[date].dropna().index.intersection(current)
    fresh = reports[(reports["known"] <= date) & (reports["period_end"] >= date - pd.Timedelta(days=270))]
    last = fresh.groupby("ticker").last().reindex(universe)
    since = (
        splits[(splits["date"] <= date) & (splits["date"] > splits["ticker"].map(last["counted"].to_dict()))]
        if len(fresh)
        else splits[:0]
    )
    cap = (
        traded.loc[date, universe]
        * last["shares"]
        * since.groupby("ticker")["ratio"].prod().reindex(universe).fillna(1)
    )
    income, assets, revenue = last["net_income"], last["total_assets"], last["revenue"]
    ratios = pd.DataFrame(
        {
            "earnings_yield": income / cap,
            "book_to_price": last["equity"] / cap,
            "sales_to_price": revenue / cap,
            "free_cash_flow_yield": (last["operating_cash_flow"] - last["capex"]) / cap,
            "return_on_equity": income / last["equity"].where(last["equity"] > 0),
            "return_on_assets": income / assets,
            "net_margin": income / revenue,
            "leverage": last["total_liabilities"] / assets,
            "cash_to_assets": last["cash"] / assets,
            "asset_turnover": revenue / assets,
            "accruals": (income - last["operating_cash_flow"]) / assets,
            "revenue_growth": revenue / last["old_revenue"] - 1,
            "asset_growth": assets / last["old_assets"] - 1,
            "size": cap,
        }
    ).replace([np.inf, -np.inf], np.nan)
    ratios = ratios.dropna(axis=1, how="all")
    ratios = ratios[ratios.notna().mean(axis=1) >= 0.5]
    if len(ratios) < 30:
        return ratios[:0]
    scaler = RobustScaler().set_output(transform="pandas")
    return scaler.fit_transform(np.sign(ratios) * np.log1p(ratios.abs())).fillna(0).clip(-3, 3)


def peer_groups(scaled: pd.DataFrame) -> pd.Series:
    fits = [KMeans(k, n_init=10, random_state=0).fit(scaled) for k in ([options.k] if options.k else range(5, 16))]
    best = max(fits, key=lambda fit: silhouette_score(scaled, fit.labels_))
    large = np.flatnonzero(np.bincount(best.labels_) >= 5)
    nearest = large[
        np.linalg.norm(best.cluster_centers_[:, None] - best.cluster_centers_[large], axis=2).argmin(axis=1)
    ]
    return pd.Series(nearest[best.labels_], scaled.index)


due = pd.date_range(calendar[0] - pd.Timedelta(days=62), calendar[-1] - pd.Timedelta(days=63), freq="QE")
decisions = calendar[calendar.searchsorted(due + pd.Timedelta(days=62))]
features, labels, previous = {}, {}, pd.DataFrame()
for number, date in enumerate(decisions):
    scaled = scaled_ratios(date)
    if len(scaled):
        groups = peer_groups(scaled)
        change = (scaled - previous.reindex_like(scaled)).add_suffix("_change")
        table = scaled.join(change).assign(last_return=marks.loc[date] / marks.loc[decisions[number - 1]] - 1)
        table = (table - table.groupby(groups).transform("mean")).fillna(0)
        table["distance"] = np.linalg.norm(table[scaled.columns], axis=1)
        features[date] = np.ceil(10 * table.rank(pct=True)) if options.deciles else table
        if number + 1 < len(decisions):
            returns = (marks.loc[decisions[number + 1]] / marks.loc[date] - 1)[scaled.index]
            rank = (returns - returns.groupby(groups).transform("mean")).rank(pct=True)
            labels[date] = (rank > 3 / 4).astype(int) - (rank <= 1 / 3)
    previous = scaled

positions, cash, curve = pd.Series(dtype=float), 100_000.0, []
for number in np.flatnonzero(decisions >= options.start):
    date = decisions[number]
    window = [earlier for earlier in decisions[:number][-TRAIN_QUARTERS:] if earlier in labels]
    training = pd.concat([features[earlier] for earlier in window]).fillna(0)
    forest = RandomForestClassifier(n_jobs=-1, random_state=0)
    forest.fit(training, pd.concat([labels[earlier] for earlier in window]))
    chances = forest.predict_proba(features[date].reindex(columns=training.columns, fill_value=0))[:, -1]
    ranking = (
        pd.Series(chances, features[date].index).sample(frac=1, random_state=number).sort_values(ascending=False).index
    )
    book = ranking[:TOP].union(positions.index.intersection(ranking[: len(ranking) - len(ranking) // 3]))

    value = cash + positions.sum()
    value -= COST * pd.Series(value / len(book), book).sub(positions, fill_value=0).abs().sum()
    fill = calendar.get_loc(date) + 1
    until = calendar.get_loc(decisions[number + 1]) + 2 if number + 1 < len(decisions) else None
    period = marks.iloc[fill:until][book]
    held = period / period.iloc[0] * value / len(book)
    positions, cash = held.iloc[-1], 0.0
    curve.append(held.sum(axis=1))

equity = pd.concat(curve).groupby(level=0).last()
excess = (equity.pct_change() - rate / 252).dropna()
growth = (equity.iloc[-1] / 100_000) ** (365.25 / (equity.index[-1] - equity.index[0]).days) - 1
print(f"{len(curve)} decisions, CAGR {growth:.1%}, Sharpe {excess.mean() / excess.std() * 252**0.5:.2f}")
