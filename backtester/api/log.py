"""The log of tries."""

import pandas as pd

from backtester.logbook import entries


def log(project: str | None = None, *, everything: bool = False) -> pd.DataFrame:
    """A row for each try of `project`, by default the current folder; or with `everything`, of all projects."""
    return entries.table(None if everything else entries.named(project))
