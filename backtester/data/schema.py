"""What the tables of a format 1 dataset hold."""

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
