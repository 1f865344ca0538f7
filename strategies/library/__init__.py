"""Published signals, by the name that a config uses."""

from ..low_volatility import LowVolatility
from ..momentum import Momentum
from . import growth, liquidity, profitability, risk, trends, valuation
from .signal import Signal

SIGNALS: dict[str, type[Signal | Momentum | LowVolatility]] = {
    "momentum": Momentum,
    "momentum_6m": trends.Momentum6m,
    "intermediate_momentum": trends.IntermediateMomentum,
    "residual_momentum": trends.ResidualMomentum,
    "industry_momentum": trends.IndustryMomentum,
    "high_52_week": trends.High52Week,
    "seasonality": trends.Seasonality,
    "reversal": trends.Reversal,
    "weekly_reversal": trends.WeeklyReversal,
    "industry_reversal": trends.IndustryReversal,
    "long_term_reversal": trends.LongTermReversal,
    "low_volatility": LowVolatility,
    "low_beta": risk.LowBeta,
    "idiosyncratic_volatility": risk.IdiosyncraticVolatility,
    "max_return": risk.MaxReturn,
    "coskewness": risk.Coskewness,
    "size": valuation.Size,
    "book_to_price": valuation.BookToPrice,
    "earnings_yield": valuation.EarningsYield,
    "sales_to_price": valuation.SalesToPrice,
    "cash_flow_yield": valuation.CashFlowYield,
    "market_leverage": valuation.MarketLeverage,
    "gross_profitability": profitability.GrossProfitability,
    "operating_profitability": profitability.OperatingProfitability,
    "return_on_equity": profitability.ReturnOnEquity,
    "accruals": profitability.Accruals,
    "cash_to_assets": profitability.CashToAssets,
    "f_score": profitability.FScore,
    "asset_growth": growth.AssetGrowth,
    "revenue_growth": growth.RevenueGrowth,
    "investment_growth": growth.InvestmentGrowth,
    "net_issuance": growth.NetIssuance,
    "earnings_surprise": growth.EarningsSurprise,
    "revenue_surprise": growth.RevenueSurprise,
    "illiquidity": liquidity.Illiquidity,
    "turnover": liquidity.Turnover,
    "dollar_volume": liquidity.DollarVolume,
}
