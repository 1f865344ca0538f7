"""SimFin's bulk files: the three statements, share prices, companies and industries."""

from pathlib import Path

import pandas as pd

from backtester.data.schema import ITEMS
from backtester.errors import InputError
from backtester.sources.importing import Imported, Options
from backtester.sources.importing.columns import read_typed, sort_files, vendor_layout

MARKS = {
    "statements": ("Ticker", "Fiscal Period", "Report Date"),
    "share prices": ("Ticker", "Date", "Adj. Close"),
    "companies": ("Ticker", "Company Name"),
    "industries": ("IndustryId", "Sector"),
}
STATEMENT = vendor_layout(
    "statement",
    texts=["ticker", "fiscal_period", "currency"],
    dates=["report_date", "publish_date", "restated_date"],
    needs=["ticker", "fiscal_period", "report_date", "publish_date"],
    revenue="Revenue",
    gross_profit="Gross Profit",
    operating_income="Operating Income (Loss)",
    net_income="Net Income",
    operating_cash_flow="Net Cash from Operating Activities",
    capex="Change in Fixed Assets & Intangibles",
    total_assets="Total Assets",
    total_liabilities="Total Liabilities",
    equity="Total Equity",
    current_assets="Total Current Assets",
    current_liabilities="Total Current Liabilities",
    cash="Cash, Cash Equivalents & Short Term Investments",
    inventory="Inventories",
    long_term_debt="Long Term Debt",
    shares="Shares (Basic)",
)
PRICES = vendor_layout(
    "share prices", texts=["ticker"], dates=["date"], needs=["ticker", "date", "adj_close", "close"], volume="Volume"
)
COMPANIES = vendor_layout(
    "companies", texts=["ticker", "company_name", "industry_id", "cik"], dates=[], needs=["ticker"]
)
INDUSTRIES = vendor_layout("industries", texts=["industry_id", "sector"], dates=[], needs=["industry_id", "sector"])

MONTHS = {"Q1": 3, "Q2": 3, "Q3": 3, "Q4": 3, "H1": 6, "H2": 6, "FY": 12}


def read(paths: list[Path], options: Options) -> Imported:
    """A figure is dated by the later of its Publish Date and Restated Date, since the files hold only its last form."""
    files, assumed = sort_files(paths, MARKS)
    frames = {}
    if "share prices" in files:
        prices = _with_ticker(read_typed(files["share prices"], PRICES), "prices", assumed)
        frames["prices"] = prices.rename(columns={"close": "raw_close"})
        assumed.append(
            "Close, Volume and share counts are all adjusted for later splits. Market caps and dollar volumes are "
            "right, but raw_close is not the price as traded, so strategies do not see its level."
        )
    if "statements" in files:
        frames["fundamentals"] = _fundamentals(files["statements"], assumed)
        if "prices" not in frames:
            frames["fundamentals"] = frames["fundamentals"].drop(columns="shares")
            assumed.append("Share counts are left out: being adjusted for later splits, they fit only SimFin's prices.")
    if "companies" in files:
        companies = _with_ticker(read_typed(files["companies"], COMPANIES), "companies", assumed)
        if "industries" in files:
            companies = companies.merge(read_typed(files["industries"], INDUSTRIES).dropna(), how="left")
            assumed.append("Today's sectors are taken to have always held.")
        frames["companies"] = companies.drop(columns="industry_id")
    return Imported(frames, assumed, split_adjusted="prices" in frames)


def _with_ticker(rows: pd.DataFrame, what: str, assumed: list[str]) -> pd.DataFrame:
    if count := rows["ticker"].isna().sum():
        assumed.append(f"{count:,} rows of {what} have no ticker, and are left out.")
    return rows.dropna(subset="ticker")


def _fundamentals(paths: list[Path], assumed: list[str]) -> pd.DataFrame:
    rows = _with_ticker(pd.concat(map(_statement, paths), ignore_index=True), "statements", assumed)
    if rows["currency"].nunique() > 1:
        usual = rows["currency"].mode()[0]
        foreign = rows["currency"].fillna(usual) != usual
        assumed.append(f"Prices are taken to be in {usual}: {foreign.sum():,} rows in other currencies are left out.")
        rows = rows[~foreign]
    if restated := (rows["restated_date"] > rows["publish_date"]).sum():
        assumed.append(
            f"{restated:,} of {len(rows):,} statements were restated, and are known only from their Restated Date. "
            "The files lack the figures as first published, so until then a company has older figures or none."
        )
    rows = rows.assign(
        period_end=rows["report_date"], filed=rows[["publish_date", "restated_date"]].max(axis=1), capex=-rows["capex"]
    )
    # Statements of one day share a row. One that was restated apart from the others keeps its own.
    return rows.groupby(["ticker", "period_end", "filed", "months"], as_index=False)[list(ITEMS)].first()


def _statement(path: Path) -> pd.DataFrame:
    rows = read_typed([path], STATEMENT)
    periods = rows["fiscal_period"]
    if len(unknown := periods[~periods.isin(MONTHS)]):
        raise InputError(f"{path} has the Fiscal Period '{unknown.iloc[0]}'. Keep only {', '.join(MONTHS)}.")
    is_annual_balance = (periods == "Q4").all() and rows["total_assets"].notna().any()
    is_trailing = "ttm" in path.stem.lower()  # only its name tells it from a file of quarters
    return rows.assign(months=12 if is_annual_balance or is_trailing else periods.map(MONTHS))
