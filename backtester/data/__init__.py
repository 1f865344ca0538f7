"""Datasets, and what was known from them on a given day."""
