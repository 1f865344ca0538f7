"""Grouping: companies into peers, series by co-movement, days into regimes. All use one K-means search."""
