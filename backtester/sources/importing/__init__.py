"""Vendors' files as a dataset's tables. Each kind's module has `read(paths, options) -> Imported`."""

from dataclasses import dataclass, field

import pandas as pd

KINDS = ("folder", "wrds", "sharadar", "simfin")


@dataclass(frozen=True)
class Options:
    """What the user says that the files cannot."""

    without_dividends: bool = False  # closes that leave dividends out may stand for total returns


@dataclass
class Imported:
    frames: dict[str, pd.DataFrame] = field(default_factory=dict)  # by the keywords of `Dataset.from_frames`
    assumed: list[str] = field(default_factory=list)  # sentences for the user
    split_adjusted: bool = False  # as the dataset's
