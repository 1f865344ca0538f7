"""Features and labels that describe a company relative to its peers."""

import numpy as np
import pandas as pd

from backtester.clustering.peers import PeerGroups, relative_to_peers
from backtester.clustering.scaling import scale
from backtester.data.snapshot import Snapshot


def peer_features(past: Snapshot, peers: PeerGroups) -> pd.DataFrame:
    """Tickers x features, in scaled units; what is unknown is zero.

    - each ratio's offset from the peers' centre, under the ratio's name;
    - `<ratio>_change`: the change in that offset since last quarter, against today's peers;
    - `distance` from the centre;
    - `relative_return`: last quarter's return less the peers'.
    """
    tickers, names = peers.groups.index, list(peers.scaled.columns)
    before = past.earlier(1).across_gaps(tickers)  # or else a change of zero would betray who has gaps
    ratios_before = before.ratios[names]
    scaled_before = scale(ratios_before).reindex(tickers, columns=names).to_numpy()
    known = np.isfinite(peers.ratios.to_numpy()) & np.isfinite(ratios_before.reindex(tickers).to_numpy())
    prices = past.recent_prices((past.date - before.date).days)  # more than enough, in trading days
    closes = prices.reindex(index=[before.date, past.date], columns=tickers).to_numpy()
    returns = closes[1] / closes[0] - 1

    now = peers.scaled.to_numpy()
    raw = np.column_stack([now, np.where(known, now - scaled_before, np.nan), returns])
    columns = [*names, *(f"{name}_change" for name in names), "relative_return"]
    features = peers.offsets(pd.DataFrame(raw, tickers, columns)).fillna(0.0)
    return features.assign(distance=np.linalg.norm(features.to_numpy()[:, : len(names)], axis=1))


def peer_labels(returns: pd.Series, groups: pd.Series, positive: float = 1 / 4, negative: float = 1 / 3) -> pd.Series:
    """Rank returns less the peer mean across the universe: 1 for the top share, -1 for the bottom, else 0."""
    rank = relative_to_peers(returns, groups).dropna().rank()
    position = (rank.to_numpy() - 0.5) / len(rank)
    return pd.Series((position > 1 - positive).astype(int) - (position < negative), rank.index)
