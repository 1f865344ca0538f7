"""Data from outside: a module or subpackage for each provider. Nothing else in backtester touches the network.

Start at `sp500`, which fetches from all of them but `polymarket`. `importing` reads vendors' files.
"""

from backtester.sources.edgar.company_facts import read_company_facts
from backtester.sources.polymarket import fetch_polymarket
from backtester.sources.sp500 import fetch_sp500

__all__ = ["fetch_polymarket", "fetch_sp500", "read_company_facts"]
