"""What the tables of a format 1 dataset hold, and the names that their columns go by."""

from collections.abc import Mapping
from dataclasses import dataclass, field

FORMAT = 1

FLOWS = ("revenue", "gross_profit", "operating_income", "net_income", "operating_cash_flow", "capex")
BALANCES = (
    "total_assets",
    "total_liabilities",
    "equity",
    "current_assets",
    "current_liabilities",
    "cash",
    "inventory",
    "long_term_debt",
)
ITEMS = (*FLOWS, *BALANCES, "shares")

MAX_TICKERS = 20_000
MAX_CELLS = 200_000_000  # dates x tickers, and so also the rows of any table

DATE_COLUMNS = ("date", "period_end", "filed", "start", "end")
TEXT_COLUMNS = ("ticker", "name", "sector", "cik", "title")

# Other headers for a column, best first. Case, spaces and punctuation never count.
ALIASES = {
    "date": ("datetime", "timestamp", "trade_date", "time"),
    "ticker": ("symbol", "ticker_symbol"),
    "adj_close": ("adjusted_close", "close_adj", "adj_price", "adjusted_price"),
    "raw_close": ("unadjusted_close", "close_unadj"),
    "close": ("close_last", "close_price", "closing_price"),
    "period_end": ("period_end_date", "period_ending", "fiscal_period_end", "fiscal_date_ending"),
    "filed": ("filing_date", "filed_date", "date_filed", "filed_at", "filed_on", "publish_date"),
    "revenue": ("revenues", "total_revenue"),
    "operating_cash_flow": ("cash_from_operations",),
    "capex": ("capital_expenditure", "capital_expenditures"),
    "total_assets": ("assets",),
    "total_liabilities": ("liabilities",),
    "equity": ("total_equity", "shareholders_equity", "stockholders_equity"),
    "current_assets": ("total_current_assets",),
    "current_liabilities": ("total_current_liabilities",),
    "cash": ("cash_and_equivalents", "cash_and_cash_equivalents"),
    "inventory": ("inventories",),
    "shares": ("shares_outstanding",),
    "start": ("start_date", "date_added"),
    "end": ("end_date", "date_removed"),
    "ratio": ("split_ratio",),
    "return": ("delisting_return",),
    "name": ("company", "company_name", "security"),
    "sector": ("gics_sector",),
    "risk_free": ("risk_free_rate", "rf"),
}


@dataclass(frozen=True)
class Layout:
    """The columns that one kind of table is read by. `aliases` replace the usual ones for a column."""

    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.required, *self.optional)

    def headers_for(self, column: str) -> tuple[str, ...]:
        return (column, *self.aliases.get(column, ALIASES.get(column, ())))


PRICES = Layout("prices", ("date",), ("ticker", "adj_close", "raw_close", "close"))
FUNDAMENTALS = Layout("fundamentals", ("ticker", "period_end"), ("filed", "months", *ITEMS))
MEMBERSHIP = Layout("membership", ("ticker", "start", "end"))
SPLITS = Layout("splits", ("ticker", "date", "ratio"))
DELISTINGS = Layout("delistings", ("ticker", "date", "return"))
COMPANIES = Layout("companies", ("ticker",), ("name", "sector", "cik"))
MARKET = Layout("market", ("date",), ("benchmark", "nasdaq", "risk_free"))
FACTORS = Layout("factors", ("date",))
OPTIONAL_TABLES = (FUNDAMENTALS, MEMBERSHIP, SPLITS, DELISTINGS, COMPANIES, MARKET, FACTORS)
