"""How peer groups are shown: the map and tables of a run's report, and the columns of `picks.csv`."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from backtester.clustering.peers import PeerGroups
from backtester.record import Figure, Record
from backtester.report.formats import ratio
from backtester.report.maps import map_places

SHOWN = 3  # peers and ratios for each pick
# Limits over all decisions, which keep the report small whatever the size of the run.
MAP_POINTS = 36_000
GROUPS = 1_400
RATIOS = 16


class MapPoint(NamedTuple):
    company: int
    group: int
    x: int  # 0 to 999
    y: int


class Group(Record):
    group: int
    size: int
    sectors: list[tuple[str, int]]  # the two largest, in percent
    members: list[int]  # the four largest
    typical: list[Figure]  # the median of each ratio


class PeerView(Record):
    """One decision's groups. Companies are places among the history's tickers."""

    k: int | None
    trace: list[tuple[int, float]]  # the silhouette of each k
    ratios: list[str]
    groups: list[Group]
    points: list[MapPoint]


def peer_view(peers: PeerGroups, sectors: pd.Series, decisions: int) -> PeerView:
    """`sectors` has every ticker. `decisions` is how many such views the report holds."""
    columns, labels = sectors.index.get_indexer(peers.groups.index), peers.groups.to_numpy()
    sector_codes, sector_names = pd.factorize(sectors.to_numpy()[columns], sort=True)
    size = peers.ratios["market_cap"].to_numpy() if "market_cap" in peers.ratios else np.zeros(len(columns))
    largest_first = np.argsort(-size, kind="stable")
    typical = peers.ratios.iloc[:, :RATIOS].groupby(labels).median()
    groups = []
    for group, medians in list(zip(typical.index, typical.to_numpy(), strict=True))[: GROUPS // decisions]:
        members = largest_first[labels[largest_first] == group]
        counts = np.bincount(sector_codes[members] + 1, minlength=len(sector_names) + 1)[1:]
        main = [code for code in np.argsort(-counts, kind="stable")[:2] if counts[code]]
        groups.append(
            Group(
                group=group,
                size=len(members),
                sectors=[(sector_names[code][:30], round(100 * counts[code] / len(members))) for code in main],
                members=columns[members[:4]].tolist(),
                typical=[float(f"{value:.3g}") for value in medians],
            )
        )
    points = np.column_stack([columns, labels, map_places(peers.scaled.to_numpy())])
    trace = [] if peers.trace is None else peers.trace[["k", "silhouette"]].to_numpy().tolist()
    return PeerView(
        k=peers.k,
        trace=[(k, round(silhouette, 4)) for k, silhouette in trace if not np.isnan(silhouette)],
        ratios=list(typical.columns),
        groups=groups,
        points=points[largest_first[: MAP_POINTS // decisions]].tolist(),
    )


def among_peers(peers: PeerGroups) -> pd.DataFrame:
    """Each company's nearest peers, and the ratios furthest from theirs."""
    from scipy.spatial import KDTree

    rows = {}
    for _, points in peers.scaled.groupby(peers.groups):
        ratios = peers.ratios.loc[points.index]
        typical, names = ratios.median().to_numpy(), ratios.columns
        offsets = (points - points.mean()).abs().where(ratios.notna(), -1).to_numpy()
        _, neighbours = KDTree(points).query(points, list(range(1, min(SHOWN + 1, len(points)) + 1)))
        for n, (ticker, values) in enumerate(zip(points.index, ratios.to_numpy(), strict=True)):
            apart = [column for column in np.argsort(-offsets[n])[:SHOWN] if offsets[n, column] > 0]
            rows[ticker] = (
                " ".join([points.index[other] for other in neighbours[n] if other != n][:SHOWN]),
                "; ".join(
                    f"{names[c]} {ratio(names[c], values[c])} (peers {ratio(names[c], typical[c])})" for c in apart
                ),
            )
    return pd.DataFrame.from_dict(rows, orient="index", columns=["nearest_peers", "sets_it_apart"])
