"""Leaving out what one company's filings get wrong, since a single fault would stop every run on the dataset."""

import pandas as pd

from backtester.data.checks.flows import flow_faults
from backtester.data.records import read_records
from backtester.data.schema import FLOWS, FUNDAMENTALS


def sound_reports(reports: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    """The fundamentals table less its faults, and by ticker the flows that were blanked."""
    reports = reports[~(reports["filed"] < reports["period_end"])].copy()
    blanked: dict[str, str] = {}
    if reports.empty or not any(flow_faults(table := read_records(FUNDAMENTALS, reports))):
        return reports, blanked
    for ticker, own in table.groupby("ticker"):
        if any(flow_faults(own)):
            items = [item for item in FLOWS if any(flow_faults(_with_one_flow(own, item)))]
            reports.loc[reports["ticker"] == ticker, items] = float("nan")
            blanked[ticker] = f"{', '.join(items)}: not single quarters"
    return reports, blanked


def _with_one_flow(reports: pd.DataFrame, item: str) -> pd.DataFrame:
    return reports.assign(**{other: float("nan") for other in FLOWS if other != item})
