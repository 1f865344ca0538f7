"""The terminal text and the notes of today's orders."""

import pandas as pd

from backtester.accounting.book import Book
from backtester.accounting.quotes import lacks_traded_close
from backtester.data.holdings import Holdings
from backtester.portfolio.reasons import Reason
from backtester.report.formats import text_table
from backtester.scoring.timeline import Timeline

STALE_AFTER_DAYS = 7


def picks_text(name: str, date: pd.Timestamp, picks: pd.DataFrame, orders: pd.DataFrame, notes: list[str]) -> str:
    ends = pd.concat([picks.head(10), picks[10:].tail(10)]) if (orders["target"] < 0).any() else picks.head(10)
    best = ends.filter(["rank", "ticker", "name", "score", "nearest_peers"])
    tables = [text_table(best.round(3)), text_table(orders)]
    return "\n\n".join([f"Picks of {name} on {date:%Y-%m-%d}", *tables, "\n".join(notes)])


def data_notes(timeline: Timeline, orders: pd.DataFrame) -> list[str]:
    today, dataset, history = timeline.calendar[-1], timeline.dataset, timeline.history
    age = (pd.Timestamp.today().normalize() - today).days
    advice = ": update before trading" if age > STALE_AFTER_DAYS else ""
    notes = [f"The prices are those of {today:%Y-%m-%d}, {age:,} days old{advice}."]
    if pd.notna(filed := dataset.fundamentals["filed"][lambda dates: dates < today].max()):
        notes.append(f"The latest filing is of {filed:%Y-%m-%d}.")
    if today not in timeline.decisions:
        notes.append(f"This is not a decision day: the backtest trades {timeline.schedule.how_often}.")
    if dataset.raw_close is None:
        notes.append("The dataset has no raw_close, so share counts rest on adjusted closes.")
    tickers, unpriced = orders["ticker"], orders["price"].isna()
    if len(names := tickers[~unpriced & tickers.isin(history.tickers[lacks_traded_close(history)])]):
        notes.append(f"Valued from the last raw_close and the return since: {', '.join(names)}.")
    if len(names := tickers[unpriced & (orders["held"] != 0)]):
        notes.append(f"Without a price today, and so left out of the account's value: {', '.join(names)}.")
    if dataset.simulated:
        notes.append("The data are simulated.")
    return notes


def account_notes(holdings: Holdings | None, cash: float, is_given: bool, joined: Book | None) -> list[str]:
    if joined:
        notes = [f"The orders join the backtest's current book, chosen on {joined.periods[-1].date:%Y-%m-%d}."]
    else:
        notes = [
            f"The orders apply today's ranking to {'your holdings' if holdings else 'cash alone'}. "
            "The backtest's book was chosen earlier, and may keep older picks: --join orders that."
        ]
    if holdings is None:
        return notes
    found = ", ".join(f"{name} {amount:,.2f}" for name, amount in holdings.cash.items())
    if found:
        source = "as given, in place of that in" if is_given else "from"
        notes.append(f"Cash is {cash:,.2f}, {source} the holdings ({found}).")
    elif not is_given:
        notes.append("The holdings show no cash. Give any with --cash.")
    if holdings.left_alone:
        notes.append(f"Left alone, as they are not stocks in the dataset: {', '.join(holdings.left_alone)}.")
    if holdings.unread:
        notes.append(f"Other tables in the file, not read as holdings: {', '.join(dict.fromkeys(holdings.unread))}.")
    return notes


def cash_notes(orders: pd.DataFrame, cash: float) -> list[str]:
    """What whole shares leave unspent, which in a small account can be most of it."""
    left = cash - orders["value"].where(orders["action"] == "buy", -orders["value"]).sum()
    notes = [f"The orders leave {left:,.2f} in cash, before costs."]
    too_dear = orders["price"][orders["reason"].isin([Reason.TOO_DEAR, Reason.BOOK_TOO_DEAR])]
    if len(too_dear):
        notes.append(
            f"{len(too_dear):,} of the picks get no share, as one costs more than their part of the account (up to "
            f"{too_dear.max():,.2f}). So this is not the book that was tested: add cash, or hold fewer companies."
        )
    return notes


def overlay_note(exposure: float) -> str:
    return f"The orders are for the whole book, without the overlay, which today would hold {exposure:.0%} of it."
