"""Which XBRL tags stand for which item. Within a tuple, an earlier tag is preferred."""

from collections.abc import Mapping

NET_INTEREST, OTHER_BANK_INCOME = "InterestIncomeExpenseNet", "NoninterestIncome"
GOODS, SERVICES = "SalesRevenueGoodsNet", "SalesRevenueServicesNet"
BANK_REVENUE = ("RevenuesNetOfInterestExpense", "net interest + other income")
CONTRACT_REVENUE = (
    "RevenueFromContractWithCustomerExcludingAssessedTax",
    "RevenueFromContractWithCustomerIncludingAssessedTax",
)
TOTAL_REVENUE = ("Revenues", "SalesRevenueNet")
OTHER_REVENUE = (
    *TOTAL_REVENUE,
    "goods + services",
    GOODS,
    SERVICES,
    "RegulatedAndUnregulatedOperatingRevenue",
    "ElectricUtilityRevenue",
    "RealEstateRevenueNet",
    "OperatingLeaseLeaseIncome",
    "OperatingLeasesIncomeStatementLeaseRevenue",
    "HealthCareOrganizationRevenue",
    "OilAndGasRevenue",
    "RefiningAndMarketingRevenue",
    "RevenueMineralSales",
    "FoodAndBeverageRevenue",
    "ContractsRevenue",
    "Revenue",
    "RevenueFromContractsWithCustomers",
)
COSTS = (
    "CostOfRevenue",
    "CostOfGoodsAndServicesSold",
    "CostOfGoodsSold",
    "CostOfSales",
    "CostOfGoodsAndServiceExcludingDepreciationDepletionAndAmortization",
)
GROUP_EQUITY = ("StockholdersEquityIncludingPortionAttributableToNoncontrollingInterest", "Equity")
OWN_EQUITY = ("StockholdersEquity", "EquityAttributableToOwnersOfParent", "PartnersCapital")

# US GAAP and IFRS names stand side by side; those with spaces are worked out in `with_totals`.
ITEM_TAGS = {
    "revenue": (*BANK_REVENUE, *OTHER_REVENUE, *CONTRACT_REVENUE),
    "gross_profit": ("GrossProfit", "revenue - costs"),
    "operating_income": ("OperatingIncomeLoss", "ProfitLossFromOperatingActivities"),
    "net_income": (
        "NetIncomeLoss",
        "ProfitLossAttributableToOwnersOfParent",
        "NetIncomeLossAvailableToCommonStockholdersBasic",
        "ProfitLoss",
    ),
    "operating_cash_flow": (
        "NetCashProvidedByUsedInOperatingActivities",
        "NetCashProvidedByUsedInOperatingActivitiesContinuingOperations",
        "CashFlowsFromUsedInOperatingActivities",
    ),
    "capex": (
        "PaymentsToAcquirePropertyPlantAndEquipment",
        "PaymentsToAcquireProductiveAssets",
        "PaymentsForCapitalImprovements",
        "PaymentsToAcquireOilAndGasPropertyAndEquipment",
        "PaymentsToAcquireOtherPropertyPlantAndEquipment",
        "PaymentsToAcquireOtherProductiveAssets",
        "PurchaseOfPropertyPlantAndEquipmentClassifiedAsInvestingActivities",
    ),
    "total_assets": ("Assets", "LiabilitiesAndStockholdersEquity"),
    "total_liabilities": ("Liabilities", "assets - equity"),
    "equity": (*OWN_EQUITY, *GROUP_EQUITY),
    "current_assets": ("AssetsCurrent", "CurrentAssets"),
    "current_liabilities": ("LiabilitiesCurrent", "CurrentLiabilities"),
    "cash": (
        "CashAndCashEquivalentsAtCarryingValue",
        "CashAndCashEquivalents",
        "CashCashEquivalentsRestrictedCashAndRestrictedCashEquivalents",
        "CashAndDueFromBanks",
        "Cash",
    ),
    "inventory": ("InventoryNet", "InventoryFinishedGoodsNetOfReserves", "Inventories"),
    "long_term_debt": (
        "LongTermDebtNoncurrent",
        "LongTermDebtAndCapitalLeaseObligations",
        "LongTermDebt",
        "LongtermBorrowings",
    ),
}
COVER_SHARES = "EntityCommonStockSharesOutstanding"
PUBLIC_FLOAT = "EntityPublicFloat"
PERIOD_SHARES = (
    "CommonStockSharesOutstanding",
    "WeightedAverageNumberOfSharesOutstandingBasic",
    "WeightedAverageNumberOfDilutedSharesOutstanding",
    "WeightedAverageShares",
)
TAGS = frozenset({COVER_SHARES, PUBLIC_FLOAT, NET_INTEREST, OTHER_BANK_INCOME}).union(
    PERIOD_SHARES, COSTS, ["MinorityInterest"], *ITEM_TAGS.values()
)


def choose_tag(item: str, figures: Mapping[str, float]) -> str | None:
    """The tag that gives `item` among one filing's figures for one period."""
    tags = [tag for tag in ITEM_TAGS[item] if tag in figures]
    if item != "revenue":
        return next(iter(tags), None)
    if not (tags := [tag for tag in tags if figures[tag]]):  # a zero is a line of some note
        return None
    # Any revenue tag may hold just a part, so the largest is the total. Sales taxes are not revenue, and
    # nor is the interest that a bank pays out.
    if CONTRACT_REVENUE[0] in tags:
        tags = [tag for tag in tags if tag != CONTRACT_REVENUE[1]]
    # Contract revenue somewhat above the stated total is gross of rebates.
    total = max((figures[tag] for tag in tags if tag in TOTAL_REVENUE), default=0)
    tags = [tag for tag in tags if not (tag in CONTRACT_REVENUE and total < figures[tag] < 2 * total)]
    largest = max(tags, key=figures.__getitem__)
    return tags[0] if tags[0] in BANK_REVENUE and figures[tags[0]] > figures[largest] / 2 else largest


def with_totals(stated: Mapping[str, float]) -> dict[str, float]:
    """Add the totals that filers leave out, from the same filing and period."""
    figures = dict(stated)

    def first(*tags: str) -> float | None:
        return next((figures[tag] for tag in tags if tag in figures), None)

    if NET_INTEREST in figures and OTHER_BANK_INCOME in figures:
        figures[BANK_REVENUE[1]] = figures[NET_INTEREST] + figures[OTHER_BANK_INCOME]
    if GOODS in figures and SERVICES in figures and first(*TOTAL_REVENUE) is None:
        figures["goods + services"] = figures[GOODS] + figures[SERVICES]
    if (costs := first(*COSTS)) is not None and (revenue := choose_tag("revenue", figures)):
        figures["revenue - costs"] = figures[revenue] - costs
    equity = first(*GROUP_EQUITY)
    if equity is None and (equity := first(*OWN_EQUITY)) is not None:
        equity += figures.get("MinorityInterest", 0)
    if equity is not None and (assets := first(*ITEM_TAGS["total_assets"])) is not None:
        figures["assets - equity"] = assets - equity
    return figures
