"""Reports that read well and would give empty, inflated or early ratios. They stop a run, not `Dataset.read`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from backtester.data.checks.flows import flow_faults
from backtester.data.dataset import Dataset
from backtester.data.schema import BALANCES, FLOWS

# Bounds on a dataset's median of market cap over an item, flows taken at a yearly rate. They are wide enough for
# a dataset of banks or of start-ups, and a factor of 1,000 takes an ordinary one beyond them.
USUAL_MULTIPLES = dict.fromkeys((*FLOWS, *BALANCES), (0.03, 5000.0)) | {
    "revenue": (0.01, 1000.0),
    "total_assets": (0.004, 200.0),
    "total_liabilities": (0.004, 1000.0),
    "current_liabilities": (0.004, 5000.0),
    "long_term_debt": (0.004, 5000.0),
    "equity": (0.03, 300.0),
}
MANY = 0.02  # of the rows or companies: any feed has a few slips


def fundamentals_faults(dataset: Dataset) -> Iterator[str]:
    """A message, with cause and remedy, for each fault in the reports' dates, lengths and units."""
    if len(reports := dataset.fundamentals):
        for faults in (_filed_at_period_end(reports), flow_faults(reports), _mixed_units(dataset)):
            yield from (f"fundamentals: {fault}" for fault in faults)


def _filed_at_period_end(reports: pd.DataFrame) -> Iterator[str]:
    same, dated = (reports["filed"] == reports["period_end"]).sum(), reports["filed"].count()
    if same and same >= MANY * dated:
        yield (
            f"filed equals period_end in {same:,} of {dated:,} dated rows, so figures would be used weeks before "
            "they were published. Give the real filing dates, or clear filed to assume a delay of 90 days."
        )


def _mixed_units(dataset: Dataset) -> Iterator[str]:
    reports, closes = dataset.fundamentals, dataset.raw_close
    if closes is None or closes.empty or "market_cap" in reports:
        return  # no ratio then sets shares against money
    codes, tickers = pd.factorize(reports["ticker"])
    columns = closes.columns.get_indexer(tickers)[codes]
    days = closes.index.searchsorted(reports["period_end"].to_numpy()).clip(max=len(closes) - 1)
    caps = np.where(columns >= 0, closes.to_numpy()[days, columns], np.nan) * reports["shares"].to_numpy()
    years = reports["months"].to_numpy() / 12
    odd, by_company = {}, {}
    for item, (low, high) in USUAL_MULTIPLES.items():
        amounts = np.abs(reports[item].to_numpy()) / (years if item in FLOWS else 1)
        known = (caps > 0) & (amounts > 0)
        if known.any() and not low <= (multiple := np.median(caps[known] / amounts[known])) <= high:
            odd[item] = multiple
        if item in ("revenue", "total_assets", "equity"):
            typical = pd.Series(caps[known] / amounts[known]).groupby(codes[known]).median()
            by_company[item] = (typical < low).astype(float)
    if odd:
        item, multiple = next(iter(odd.items()))
        cause = "shares seem" if multiple < 1 else f"{', '.join(odd)} seem{'s' * (len(odd) == 1)}"
        yield (
            f"shares x raw_close is typically {multiple:.2g} times {item}: {cause} to be in thousands or millions. "
            "Give shares one by one, and every amount in the same currency unit as the prices."
        )
        return
    too_cheap = pd.DataFrame(by_company)  # no company is worth so little by every measure, year after year
    wrong = tickers[too_cheap.index[(too_cheap.mean(axis=1) == 1) & (too_cheap.count(axis=1) > 1)]]
    if len(wrong) > MANY * len(tickers):
        yield (
            f"shares x raw_close is a tiny part of the revenue, assets and equity of {', '.join(wrong[:8])}"
            f"{' ...' * (len(wrong) > 8)}: their shares seem to be in thousands or millions. Give shares one by one."
        )
