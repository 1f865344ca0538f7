"""What is known of runs that are set side by side."""

import datetime

from backtester.backtesting.provenance import Provenance
from backtester.record import Record


class ComparisonMetrics(Record):
    start: datetime.date  # of the days that the runs share
    end: datetime.date
    runs: dict[str, Provenance]  # by name
    benchmark_name: str | None  # the first run's
    alarms: list[str]  # of the runs' verdicts, each after its run's name
    same_data: bool
    simulated: bool  # any of them
