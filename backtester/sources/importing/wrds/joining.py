"""Telling WRDS's files apart, and joining CRSP's securities to Compustat's reports."""

from pathlib import Path

import pandas as pd

from backtester.data.schema import ITEMS
from backtester.errors import InputError
from backtester.sources.importing import Imported, Options
from backtester.sources.importing.columns import columns_of
from backtester.sources.importing.wrds import compustat, crsp, crsp_rows
from backtester.sources.importing.wrds.compustat import LINKS, QUARTERLY
from backtester.sources.importing.wrds.crsp_rows import DAILY, DELISTINGS, MEMBERS, NAMES
from backtester.sources.importing.wrds.pieces import read_pieces
from backtester.tables.headers import heads

_LAYOUTS = (DAILY, DELISTINGS, MEMBERS, NAMES, QUARTERLY, LINKS)


def read(paths: list[Path], options: Options) -> Imported:
    """A file may hold several tables side by side, as WRDS's web queries join them."""
    daily, ends, members, names, quarters, links = _sorted_out(paths)
    imported = Imported()
    if daily:
        _add_stocks(imported, daily, ends, names)
    elif unused := ends + [path for path in names if path not in members]:
        raise InputError(f"{unused[0]} needs CRSP's daily stock file beside it. Add that, or leave this out.")
    if members:
        spells = pd.concat(map(crsp_rows.member_rows, read_pieces(members, MEMBERS)), ignore_index=True)
        imported.frames["membership"] = crsp.membership(spells)
    elif daily:
        imported.assumed.append("Without the S&P 500 list, every priced security is a member.")
    if quarters:
        _add_reports(imported, quarters, links)
    elif links:
        raise InputError(f"{links[0]} needs Compustat's quarterly file beside it. Add that, or leave this out.")
    elif "fundamentals" in imported.frames:
        imported.assumed.append("Share counts are each month's first SHROUT, in thousands, of that share class alone.")
    return imported


def _sorted_out(paths: list[Path]) -> list[list[Path]]:
    """The files of each layout."""
    found: list[list[Path]] = [[] for _ in _LAYOUTS]
    for path in paths:
        header = sorted(columns_of(path))
        fits = [files for files, layout in zip(found, _LAYOUTS, strict=True) if heads(header, layout)]
        if not fits:
            raise InputError(
                f"{path} is no table from WRDS that can be imported. CRSP's daily file needs PERMNO with date, PRC and "
                "RET, or with DlyCalDt, DlyPrc and DlyRet; Compustat's needs datadate. Add what is missing, or leave "
                "the file out. If it holds prices of your own, name it with --onto."
            )
        for files in fits:
            files.append(path)
    return found


def _add_stocks(imported: Imported, daily: list[Path], ends: list[Path], names: list[Path]) -> None:
    rows = crsp_rows.read_daily(daily)
    crsp.add_prices(imported, rows.quotes)
    crsp.add_delistings(
        imported, pd.concat([rows.delistings, *map(crsp_rows.delisting_rows, read_pieces(ends, DELISTINGS))])
    )
    named = map(crsp_rows.name_rows, read_pieces([path for path in names if path not in daily], NAMES))
    companies = crsp.companies(pd.concat([rows.names, *named]))
    imported.frames["companies"] = companies[companies["ticker"].isin(imported.frames["prices"].columns)]
    if len(rows.shares) and "splits" in imported.frames:
        imported.frames["fundamentals"] = crsp.share_counts(rows.shares)


def _add_reports(imported: Imported, quarters: list[Path], links: list[Path]) -> None:
    prices, splits = imported.frames.get("prices"), imported.frames.get("splits")
    if prices is not None and splits is None:
        raise InputError("Market caps need splits. Download CRSP's daily file again, with CFACSHR or DlyCumFacShr.")
    reports = compustat.read_reports(quarters, imported.assumed)
    count = len(reports)
    if links:
        reports = compustat.linked(reports, links)
    if links or reports["lpermno"].notna().any():
        reports = reports.assign(ticker=reports["lpermno"].astype("Int64").astype("str"))
    elif prices is None:
        reports = reports.assign(ticker=reports["tic"])
        imported.assumed.append("Without a link table, reports go by tic, which is a company's latest symbol.")
    else:
        raise InputError(
            "Symbols get reused, so CRSP and Compustat are joined by their link table. Add ccmxpf_lnkhist."
        )
    reports = reports[reports["ticker"].notna() if prices is None else reports["ticker"].isin(prices.columns)]
    if reports.empty:
        raise InputError(f"No report in {quarters[0]} has a ticker or a link to these prices. Check the downloads.")
    if len(reports) < count:
        imported.assumed.append(f"Reports that belong to no security here ({count - len(reports):,}) are left out.")
    if splits is not None:
        reports = reports.assign(shares=compustat.shares_as_filed(reports, splits))
    imported.frames["fundamentals"] = reports[["ticker", "period_end", "filed", *ITEMS]]
