"""Describing groups of series that move together, once they are found."""

import datetime
from typing import Literal

import numpy as np
import pandas as pd

from backtester.clustering.comovement import SeriesGroups
from backtester.record import Figure, Record


class Group(Record):
    cluster: int
    size: int
    inner_correlation: Figure  # the mean over pairs of members
    most_opposed: int | None  # the group with the lowest mean correlation to this one
    opposed_correlation: Figure
    members: list[str]  # by falling mean correlation with the others


class ComovementMetrics(Record):
    source: str
    simulated: bool
    kind: Literal["price", "probability"]
    start: datetime.date
    end: datetime.date
    k: int  # the groups that are tighter than chance
    k_tried: int  # those that K-means made
    eigenvectors: int
    groups: list[Group]
    unclustered: dict[str, str]  # by name: the reason
    seed: int


def describe_groups(found: SeriesGroups) -> list[Group]:
    """Each group's mean inner correlation, its most opposed group, and its members, the most typical first."""
    labels = found.clusters.to_numpy()
    if not len(labels):
        return []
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
            Group(
                cluster=group,
                size=len(members),
                inner_correlation=row[group],
                most_opposed=others.idxmin() if len(others) else None,
                opposed_correlation=others.min(),
                members=members.index.tolist(),
            )
        )
    return groups
