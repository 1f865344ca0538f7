"""Cluster-relative stock picking, after Parker Carrus, "Unsupervised ML in Algorithmic Trading" (2025).

A P/E means something only beside a company's peers. So each quarter: find the peers by K-means, describe
each company by how it differs from them, and train a random forest to tell who will beat them.
"""

from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import AfterValidator, Field

from backtester import (
    LearningStrategy,
    PeerGroups,
    PeerMethod,
    Snapshot,
    classifier,
    deciles,
    find_peers,
    peer_features,
    peer_labels,
)

# They need only revenue, net income, cash flow, capex, assets, liabilities, equity, cash and shares.
RATIOS = [
    *("earnings_yield", "book_to_price", "sales_to_price", "free_cash_flow_yield"),  # value
    *("return_on_equity", "return_on_assets", "net_margin"),  # profitability
    *("liabilities_to_assets", "cash_to_assets"),  # leverage
    *("asset_turnover", "accruals"),  # efficiency
    *("revenue_growth", "asset_growth"),  # growth
    "market_cap",  # size
]


def _rising(bounds: tuple[int, int]) -> tuple[int, int]:
    if bounds[0] > bounds[1]:
        raise ValueError("should give the smaller k first")
    return bounds


Count = Annotated[int, Field(ge=2, le=100)]
Share = Annotated[float, Field(gt=0, le=0.5)]


class ClusterForest(LearningStrategy):
    ratios: Annotated[list[str], Field(min_length=1)] | None = None  # None: RATIOS and the dataset's own
    peers: PeerMethod = "kmeans"
    k: Count | Literal["silhouette"] = "silhouette"
    k_range: Annotated[tuple[Count, Count], AfterValidator(_rising)] = (5, 15)
    positive_fraction: Share = 1 / 4
    negative_fraction: Share = 1 / 3
    model: Any = "RandomForestClassifier"
    model_settings: dict[str, Any] | None = None
    score: Literal["positive", "spread"] = "positive"

    @property
    def history_days(self) -> int:
        return 252 if self.peers == "comovement" else 0

    def peer_groups(self, past: Snapshot) -> PeerGroups:
        """1-3. Take the ratios, scale them, and cluster the companies afresh."""
        ratios = list(dict.fromkeys(self.ratios or [*RATIOS, *past.measures]))
        return find_peers(past, ratios, self.context, self.peers, self.k, self.k_range)

    def features(self, past: Snapshot) -> pd.DataFrame:
        """4. How each company differs from its peers, and how that has changed, as this date's deciles."""
        peers = self.peer_groups(past)
        self.report_peers(peers)
        return deciles(peer_features(past, peers)).assign(group=peers.groups)

    def labels(self, features: pd.DataFrame, returns: pd.Series) -> pd.Series:
        """5. Next quarter's return less the peers': the top quarter is 1, the bottom third -1, the rest 0."""
        return peer_labels(returns, features["group"], self.positive_fraction, self.negative_fraction)

    def estimator(self) -> Any:
        """6. A random forest, untuned."""
        return classifier(self.model, self.model_settings)

    def score_predictions(self, predictions: pd.DataFrame) -> pd.Series:
        """The chance of a positive label favours volatile stocks; the spread over the negative does not."""
        chances = predictions.reindex(columns=[-1, 1], fill_value=0.0)
        return (chances[1] - chances[-1] if self.score == "spread" else chances[1]).round(12)
