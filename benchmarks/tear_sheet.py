"""Monthly momentum through alphalens-reloaded's full tear sheet by sector: python tear_sheet.py DATA"""

import io
import sys
from pathlib import Path

import alphalens
import matplotlib
import pandas as pd
from matplotlib import pyplot

HORIZONS = (1, 5, 21, 63, 126, 252)  # those of backtester signal

matplotlib.use("agg")
pyplot.show = lambda: pyplot.savefig(io.BytesIO())  # without a screen, nothing would be drawn
data = Path(sys.argv[1])
closes = pd.read_parquet(data / "prices.parquet").pivot(index="date", columns="ticker", values="adj_close")
closes.index, closes.columns = pd.DatetimeIndex(closes.index), closes.columns.astype(str)
momentum = (closes.shift(20) / closes.shift(251) - 1)[~closes.index.to_period("M").duplicated()]["2007-04":]

members = pd.DataFrame(False, momentum.index, momentum.columns)
for spell in pd.read_csv(data / "membership.csv", parse_dates=["start", "end"]).itertuples():
    if spell.ticker in members:
        members.loc[(members.index >= spell.start) & ~(members.index >= spell.end), spell.ticker] = True
sectors = pd.read_csv(data / "companies.csv", index_col="ticker")["sector"].reindex(closes.columns).fillna("Unknown")

table = alphalens.utils.get_clean_factor_and_forward_returns(
    momentum.where(members).stack().dropna(), closes.shift(-1), groupby=sectors.to_dict(), periods=HORIZONS
)
alphalens.tears.create_full_tear_sheet(table, by_group=True)
