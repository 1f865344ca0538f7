"""Financial ratios. Value is measured as yields, since a multiple blows up as earnings near zero."""

from collections.abc import Mapping

import numpy as np

from backtester.data.schema import ITEMS

Columns = Mapping[str, np.ndarray]


def ratios(now: Columns, year_before: Columns, market_cap: np.ndarray) -> dict[str, np.ndarray]:
    """Each company's ratios, as fractions, from its items now and a year before. Flows cover a trailing year.

    A ratio is NaN unless its denominator is positive. A ready-made measure replaces its namesake.
    """
    measures = {name: values for name, values in now.items() if name not in ITEMS}
    market_cap = measures.get("market_cap", market_cap)
    revenue, income, cash_flow = now["revenue"], now["net_income"], now["operating_cash_flow"]
    assets, equity = now["total_assets"], now["equity"]
    liabilities = np.where(np.isnan(now["total_liabilities"]), assets - equity, now["total_liabilities"])
    capex = np.abs(now["capex"])  # vendors differ on its sign
    return {
        "market_cap": market_cap,
        "earnings_yield": _over(income, market_cap),
        "book_to_price": _over(equity, market_cap),
        "sales_to_price": _over(revenue, market_cap),
        "cash_flow_yield": _over(cash_flow, market_cap),
        "free_cash_flow_yield": _over(cash_flow - capex, market_cap),
        "return_on_equity": _over(income, equity),
        "return_on_assets": _over(income, assets),
        "gross_margin": _over(now["gross_profit"], revenue),
        "operating_margin": _over(now["operating_income"], revenue),
        "net_margin": _over(income, revenue),
        "liabilities_to_assets": _over(liabilities, assets),
        "debt_to_equity": _over(now["long_term_debt"], equity),
        "cash_to_assets": _over(now["cash"], assets),
        "current_ratio": _over(now["current_assets"], now["current_liabilities"]),
        "asset_turnover": _over(revenue, assets),
        "inventory_turnover": _over(revenue, now["inventory"]),
        "capex_to_assets": _over(capex, assets),
        "accruals": _over(income - cash_flow, assets),
        "revenue_growth": _over(revenue, year_before["revenue"]) - 1,
        "asset_growth": _over(assets, year_before["total_assets"]) - 1,
        **measures,
    }


def _over(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator > 0, denominator, np.nan)
