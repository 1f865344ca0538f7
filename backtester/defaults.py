"""Defaults that several packages share. It imports nothing, so that `--help` can show them at once."""

DEMO = "demo"  # in place of a dataset's folder: the simulated market
MAX_AGE_DAYS = 270  # from a period's end to the expiry of its report
MIN_COVERAGE = 0.9  # the least share of members that must have a price

# Of series that move together:
MAX_K = 30  # the most groups to try
MIN_OVERLAP = 30  # days that a pair must share
EPSILON = 0.01  # how far probabilities are kept from 0 and 1
