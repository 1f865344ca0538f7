"""What happened at each decision: coverage, peer groups, and what was bought, kept and sold."""

from typing import Any

import numpy as np
import pandas as pd

from backtester.backtesting.backtest import Backtest
from backtester.clustering.peers import PeerGroups
from backtester.portfolio.selection import reasons_to_keep
from backtester.scoring.walk_forward import Decision

# Limits that keep the report small whatever the size of the run.
MAP_POINTS = 36_000
MOVES = 9_000
GROUPS = 1_400
RATIOS = 16


def decision_table(backtest: Backtest, ics: pd.DataFrame) -> pd.DataFrame:
    """A row for each decision, those used only for training too."""
    from sklearn.metrics import adjusted_rand_score

    walk, previous = backtest.walk, None
    rows: list[dict[str, Any]] = []
    for decision in [*walk.training_only, *walk.decisions]:
        peers, traded = decision.peers, len(rows) >= len(walk.training_only)
        scored = len(decision.scores if traded or decision.features is None else decision.features)
        row = {"date": decision.date, "traded": traded, "scored": scored, "k": np.nan, "silhouette": np.nan}
        if peers and peers.trace is not None:
            row |= {"k": peers.k, "silhouette": peers.chosen_silhouette}
        if peers and previous and len(both := peers.groups.index.intersection(previous.groups.index)):
            row["stability"] = adjusted_rand_score(peers.groups[both].to_numpy(), previous.groups[both].to_numpy())
        rows.append(row)
        previous = peers
    table = pd.DataFrame(rows).join(backtest.timeline.coverage, on="date").join(ics, on="date")
    table["share_scored"] = table["scored"] / table["priced"].clip(lower=1)
    table.loc[table["traded"], "positions"] = backtest.book.sizes
    columns = (
        "date traded members priced coverage scored share_scored positions rank_ic peer_rank_ic k silhouette stability"
    )
    return table.reindex(columns=columns.split())


def quarter_details(backtest: Backtest) -> dict[str, Any]:
    """For the report's quarter picker. Companies are numbers: places in the `companies` list."""
    history, decisions = backtest.timeline.history, backtest.walk.decisions
    names = backtest.timeline.dataset.companies.set_index("ticker")["name"].reindex(history.tickers)
    trades = backtest.trades
    # A trade belongs to the last decision before it.
    periods = backtest.walk.dates.searchsorted(trades["date"]) - 1
    quarters = []
    for number, decision in enumerate(decisions):
        moves = _moves(backtest, number, trades[periods == number])
        quarter = {"date": decision.date, "moves": moves[: MOVES // len(decisions)], "move_count": len(moves)}
        if decision.peers and len(decision.peers.groups):
            quarter |= _peer_details(decision.peers, history.sectors.astype(object), len(decisions))
        quarters.append(quarter)
    companies = [history.tickers.tolist(), names.fillna("").str[:40].tolist()]
    return {"quarters": quarters, "companies": companies, "importance": _importance(decisions)}


def _moves(backtest: Backtest, number: int, trades: pd.DataFrame) -> list[list[Any]]:
    """[company, action, reason, rank, score, amount traded]: purchases and sales first."""
    tickers, scores = backtest.timeline.history.tickers, backtest.walk.decisions[number].scores
    ranks = dict(zip(scores.index.tolist(), range(1, len(scores) + 1), strict=True))
    ordered = tickers[backtest.book.weights[number] > 0]
    before = set(tickers[backtest.book.weights[number - 1] > 0]) if number else set()
    rows, rebalanced = [], {}
    for ticker, side, value, reason in zip(
        *(trades[name].tolist() for name in ("ticker", "side", "value", "reason")), strict=True
    ):
        amount = round(value if side == "buy" else -value)
        if reason == "rebalance":
            rebalanced[ticker] = amount
        else:
            rows.append((ticker, "bought" if side == "buy" else "sold", reason, amount))
    others = ordered.difference([ticker for ticker, action, *_ in rows if action == "bought"])
    for ticker, reason in zip(others, reasons_to_keep(others, scores, backtest.config.portfolio), strict=True):
        if ticker in before or ticker in rebalanced:
            rows.append((ticker, "kept", reason, rebalanced.get(ticker, 0)))
        else:
            rows.append((ticker, "unfilled", "no price on the next day", 0))
    actions = ["bought", "sold", "unfilled", "kept"]
    rows.sort(key=lambda row: (actions.index(row[1]), ranks.get(row[0], np.inf), row[0]))
    values = scores.tolist()
    return [
        [tickers.get_loc(ticker), action, reason, rank, rank and float(f"{values[rank - 1]:.4g}"), amount]
        for ticker, action, reason, amount in rows
        for rank in [ranks.get(ticker)]
    ]


def _peer_details(peers: PeerGroups, sectors: pd.Series, quarters: int) -> dict[str, Any]:
    columns, labels = sectors.index.get_indexer(peers.groups.index), peers.groups.to_numpy()
    sector_codes, sector_names = pd.factorize(sectors.to_numpy()[columns], sort=True)
    size = peers.ratios["market_cap"].to_numpy() if "market_cap" in peers.ratios else np.zeros(len(columns))
    largest_first = np.argsort(-size, kind="stable")
    typical = peers.ratios.iloc[:, :RATIOS].groupby(labels).median()
    groups = []
    for group, medians in list(zip(typical.index, typical.to_numpy(), strict=True))[: GROUPS // quarters]:
        members = largest_first[labels[largest_first] == group]
        counts = np.bincount(sector_codes[members] + 1, minlength=len(sector_names) + 1)[1:]
        main = [code for code in np.argsort(-counts, kind="stable")[:2] if counts[code]]
        groups.append(
            {
                "group": group,
                "size": len(members),
                "sectors": [[sector_names[code][:30], round(100 * counts[code] / len(members))] for code in main],
                "members": columns[members[:4]],
                "typical": [float(f"{value:.3g}") for value in medians],
            }
        )

    centred = peers.scaled.to_numpy() - peers.scaled.to_numpy().mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :2]
    axes = axes * np.where(axes.sum(axis=0) < 0, -1, 1)  # a component's sign is arbitrary; fix it
    places = np.pad(centred @ axes, [(0, 0), (0, 2 - axes.shape[1])])
    places = np.round(999 * (places - places.min(axis=0)) / np.ptp(places, axis=0).clip(min=1e-9)).astype(int)
    points = np.column_stack([columns, labels, places])[largest_first[: MAP_POINTS // quarters]]
    trace: Any = [] if peers.trace is None else np.column_stack([peers.trace["k"], peers.trace["silhouette"]])
    trace = [(k, round(silhouette, 4)) for k, silhouette in trace if not np.isnan(silhouette)]
    return {"k": peers.k, "trace": trace, "ratios": list(typical.columns), "groups": groups, "points": points}


def _importance(decisions: list[Decision]) -> dict[str, list[float]]:
    """Each feature's importance at each decision, the most important on average first."""
    table = pd.DataFrame([decision.importance for decision in decisions])
    return table[table.mean().sort_values(ascending=False, kind="stable").index].round(5).to_dict("list")
