"""Ken French's daily factor files, as downloaded."""

import pandas as pd

from backtester.data.checks.faults import MAX_TYPICAL_FACTOR_MOVE
from backtester.data.schema import FRENCH_RATE as RATE

RENAMED = {"mkt_rf": "market", "rf": RATE}
_COLUMNS = {"mkt_rf", "smb", "hml", "rmw", "cma", "mom", "st_rev", "lt_rev", "rf"}
_MISSING = (-99.99, -999.0)


def in_decimals(factors: pd.DataFrame) -> pd.DataFrame:
    """A table of his columns in percent as decimals, with RF by the year (x 252). Any other is left as it is."""
    if not _COLUMNS.issuperset(factors) or not (factors.abs().median() > MAX_TYPICAL_FACTOR_MOVE).any():
        return factors
    factors = (factors.mask(factors.isin(_MISSING)) / 100).rename(columns=RENAMED)
    if RATE in factors:
        factors[RATE] *= 252
    return factors.dropna(how="all").sort_index(axis=1)


def with_rate_moved(market: pd.DataFrame, factors: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """His rate is no factor. It becomes `risk_free`, unless the market table has that."""
    if RATE not in factors:
        return market, factors
    if "risk_free" not in market:
        levels = market.filter(["benchmark", "nasdaq"])
        parts = [levels, factors[RATE].dropna().rename("risk_free"), market.drop(columns=levels.columns)]
        market = pd.concat(parts, axis=1, sort=True)
    return market, factors.drop(columns=RATE).dropna(how="all")
