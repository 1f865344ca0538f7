"""Prices from any vendor or archive: what to ask for, how it is stored, and how it becomes one history."""
