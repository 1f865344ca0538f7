"""The log of tries."""

import pandas as pd

from backtester.logbook import entries
from backtester.logbook.database import project_or_folder


def log(project: str | None = None, *, everything: bool = False) -> pd.DataFrame:
    """A row for each try of `project`, by default the current folder; or with `everything`, of all projects."""
    return entries.table(None if everything else project_or_folder(project))
