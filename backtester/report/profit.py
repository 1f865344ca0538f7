"""The chart of "Who made the money"."""

import numpy as np
import pandas as pd

from backtester.report import marks
from backtester.report.canvas import Chart, named
from backtester.report.charts import DATES
from backtester.report.details import SectorWeights
from backtester.report.formats import percent, words
from backtester.report.run_charts import ROW_HEIGHT

SECTORS_SHOWN = 30


def active_weights(sectors: list[SectorWeights], decided: pd.DatetimeIndex, end: pd.Timestamp) -> Chart:
    """The strategy's weights less the baseline's, in the sectors where they differ most; the most favoured first."""
    table = pd.DataFrame(
        [np.subtract(each.strategy, each.baseline) for each in sectors],
        [words(each.sector or "Unknown") for each in sectors],
    )
    table = table.iloc[np.argsort(-table.abs().mean(axis=1).to_numpy())[:SECTORS_SHOWN]]
    table = table.iloc[np.argsort(-table.mean(axis=1).to_numpy())]
    reach = max(round(np.quantile(table.abs(), 0.98), 2), 0.01)  # a few extremes would wash out the rest
    drawn, key = marks.cells(
        table.to_numpy(), -reach, reach, lambda gap: percent(gap, "+.0"), np.append(decided, end.to_numpy())
    )
    return Chart(drawn, DATES, named(list(table.index), flipped=True), ROW_HEIGHT * max(len(table), 6), key)
