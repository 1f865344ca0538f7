"""Free data from outside services. Nothing else in the package touches the network."""

from backtester.sources.company_facts import read_company_facts
from backtester.sources.polymarket import fetch_polymarket
from backtester.sources.sp500 import fetch_sp500

__all__ = ["fetch_polymarket", "fetch_sp500", "read_company_facts"]
