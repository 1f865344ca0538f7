"""The single tables that commands other than a backtest read: closes and titles."""

import pandas as pd

from backtester.data.prices import without_empty
from backtester.data.schema import ALIASES, market_layout
from backtester.tables.reader import Source, read_table
from backtester.tables.shapes import from_long, from_wide, one_row_per

_NAMES = (*ALIASES["ticker"], "market", "market_id", "series", "id", "slug", "name")
_VALUES = ("price", "last", "value", "probability", "level")

CLOSES = market_layout("closes", ("date",), ("adj_close", "close"))
TITLES = market_layout(
    "titles", ("ticker", "title"), ticker=_NAMES, title=("question", "name", *ALIASES["name"], "description")
)


def read_closes(source: Source | pd.Series) -> pd.DataFrame:
    """Dates x named series, both sorted, from a wide table, a long one, or one series' quotes.

    Of quotes, the adjusted close or else the close is read, and named `close`. Zeros are allowed, since
    probabilities are read too.
    """
    if isinstance(source, pd.Series):
        source = source.to_frame("close" if source.name is None or source.index.nlevels > 1 else source.name)
    if isinstance(source, pd.DataFrame) and source.index.nlevels > 1:
        source = source.reset_index()
    table = read_table(source, CLOSES)
    name = table.first_of(("ticker", *_NAMES))
    close = table.first_of(CLOSES.optional)
    # In a wide table, "market", "value" or "LOW" may each be a series: it takes two signs to say otherwise.
    if not close and (name or (table.first_of(("high",)) and table.first_of(("low",)))):
        is_wide = name in table.numeric_columns() and table.cells["date"].is_unique
        others = [column for column in table.numeric_columns() if column != name]
        close = None if is_wide else table.first_of(_VALUES) or (others[0] if len(others) == 1 else None)
    if close and name:
        closes = from_long(table.renamed(name, "ticker"), [close], allow_zero=True)[0]
    elif close:
        closes = from_wide(table, [close], allow_zero=True).rename(columns={close: "close"})
    else:
        closes = from_wide(table, allow_zero=True)
    return without_empty(closes, table).rename_axis(columns="name")


def read_titles(source: Source) -> pd.Series:
    """The title of each name that has one, from columns such as `market, title` or `ticker, name`."""
    table = read_table(source, TITLES)
    columns = {"ticker": table.identifiers(), "title": table.text("title")}
    rows = pd.DataFrame(columns, table.cells.index).astype("str").dropna()
    return one_row_per(table, rows, ["ticker"]).set_index("ticker")["title"].rename_axis("name")
