"""What the tables of a dataset hold, and the names that their columns go by."""

from dataclasses import replace

from backtester.tables.layout import Layout

FORMAT = 1  # what a dataset says unless it needs more
NEWEST_FORMAT = 2  # adds volume, the sectors and daily tables, and half-yearly reports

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

FRENCH_RATE = "RF"  # among the factors until it is moved to the market; in capitals, as no factor's name is

MAX_TICKERS = 20_000
MAX_CELLS = 200_000_000  # dates x tickers, and so also the rows of any table

# Other headers for a column, best first. Case, spaces and punctuation never count.
ALIASES = {
    "date": ("datetime", "timestamp", "trade_date", "observation_date", "time"),
    "ticker": ("symbol", "ticker_symbol"),
    "adj_close": ("adjusted_close", "close_adj", "adj_price", "adjusted_price"),
    "raw_close": ("unadjusted_close", "close_unadj"),
    "close": ("close_last", "close_price", "closing_price"),
    "period_end": ("period_end_date", "period_ending", "fiscal_period_end", "fiscal_date_ending"),
    "filed": ("filing_date", "filed_date", "date_filed", "filed_at", "filed_on", "publish_date"),
    "known": (
        *("known_date", "known_at", "known_on", "available", "available_date", "available_at", "available_on"),
        *("filed", "filing_date", "released", "release_date", "published", "publish_date", "publication_date"),
        *("as_of", "as_of_date"),
    ),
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
    "risk_free": ("risk_free_rate",),
}


def market_layout(
    name: str, required: tuple[str, ...], optional: tuple[str, ...] = (), **aliases: tuple[str, ...]
) -> Layout:
    """A layout with what all of our tables share. `aliases` replace the usual ones for a column."""
    return Layout(
        name,
        required,
        optional,
        aliases={**ALIASES, **aliases},
        key="ticker",
        value_noun="price",
        dates=("date", "period_end", "filed", "start", "end"),
        texts=("ticker", "name", "sector", "cik", "title"),
        row_names=("ticker", "date", "period_end"),
        may_be_left_off=("end", "filed", "known", "raw_close", "volume", "name", "sector", "cik"),
        open_ended=("end",),
        max_keys=MAX_TICKERS,
        max_cells=MAX_CELLS,
    )


PRICES = replace(
    market_layout("prices", ("date",), ("ticker", "adj_close", "raw_close", "close")),
    may_be_left_off=("raw_close", "name", "sector", "cik"),  # a row that lost its close would give its volume as one
)
RAW_CLOSE = market_layout("raw_close", ("date",))
VOLUME = replace(market_layout("volume", ("date",)), value_noun="volume")
FUNDAMENTALS = market_layout("fundamentals", ("ticker", "period_end"), ("filed", "months", *ITEMS))
MEMBERSHIP = market_layout("membership", ("ticker", "start", "end"))
MEMBER_LISTS = market_layout("membership", ("date", "tickers"), tickers=("symbols", "members", "constituents"))
SPLITS = market_layout("splits", ("ticker", "date", "ratio"))
DELISTINGS = market_layout("delistings", ("ticker", "date", "return"))
COMPANIES = market_layout("companies", ("ticker",), ("name", "sector", "cik"))
SECTORS = market_layout("sectors", ("ticker", "date", "sector"), date=("start", "start_date", "effective_date"))
MARKET = market_layout("market", ("date",), ("benchmark", "nasdaq", "risk_free"))
FACTORS = market_layout("factors", ("date",))
DAILY = replace(market_layout("daily", ("ticker", "date"), ("known",)), dates=("date", "known"))
OPTIONAL_TABLES = (FUNDAMENTALS, MEMBERSHIP, SPLITS, DELISTINGS, COMPANIES, SECTORS, MARKET, FACTORS, DAILY)
