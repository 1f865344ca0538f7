"""Describing regimes and co-moving groups once they are found."""

from typing import Any

import numpy as np
import pandas as pd

from backtester.clustering.comovement import SeriesGroups


def describe_regimes(days: pd.DataFrame) -> dict[str, Any]:
    """`days` has each day's `return`, `volatility` and `regime`."""
    regime = days["regime"]
    spells = regime.groupby((regime != regime.shift()).cumsum().to_numpy()).agg(["first", "size"])
    lengths = spells.groupby("first")["size"]
    table = days.groupby("regime").agg(
        days=("return", "size"), mean_return=("return", "mean"), volatility=("volatility", "mean")
    )
    table = table.assign(spells=lengths.size(), mean_spell=lengths.mean(), longest_spell=lengths.max())
    table = table.sort_values("days", ascending=False, kind="stable")
    next_move = days["return"].abs().shift(-1)
    after_calm, after_turbulent = next_move[regime == "calm"].mean(), next_move[regime != "calm"].mean()
    transitions = pd.crosstab(regime, regime.shift(-1), normalize="index")
    return {
        "regimes": table.to_dict("index"),
        "transitions": transitions.reindex(index=table.index, columns=table.index, fill_value=0.0).to_dict("index"),
        "next_move_after_calm": after_calm,
        "next_move_after_turbulent": after_turbulent,
        "persistence_ratio": after_turbulent / after_calm if after_calm > 0 else np.nan,
        "today": {"date": days.index[-1], "regime": regime.iloc[-1], "days": spells["size"].iloc[-1]},
    }


def describe_groups(found: SeriesGroups) -> list[dict[str, Any]]:
    """Each group's mean inner correlation, its most opposed group, and its members, the most typical first."""
    labels = found.clusters.to_numpy()
    member = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    sums = np.nan_to_num(found.correlation) @ member
    pairs = (~np.isnan(found.correlation)).astype(np.float32) @ member
    between = pd.DataFrame(member.T @ sums) / pd.DataFrame(member.T @ pairs)
    typical = (sums / np.maximum(pairs, 1))[np.arange(len(labels)), labels]
    groups = []
    for group, row in between.iterrows():
        others = row.drop(group).dropna()
        members = pd.Series(typical, found.clusters.index)[labels == group].sort_values(ascending=False, kind="stable")
        groups.append(
            {
                "cluster": group,
                "size": len(members),
                "inner_correlation": row[group],
                "most_opposed": others.idxmin() if len(others) else None,
                "opposed_correlation": others.min(),
                "members": members.index.tolist(),
            }
        )
    return groups
