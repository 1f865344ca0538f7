"""What is known of runs that are set side by side."""

import datetime
from collections.abc import Mapping

from pydantic import JsonValue

from backtester.record import Record


class ComparisonMetrics(Record):
    start: datetime.date  # of the days that the runs share
    end: datetime.date
    runs: dict[str, Mapping[str, JsonValue]]  # by name: its provenance
    same_data: bool
    simulated: bool  # any of them
