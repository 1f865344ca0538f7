"""Dates as people and programs spell them. The local date counts: times and zones are dropped."""

import pandas as pd

BLANKS = ("", "-", "--", "\u2013", "\u2014", ".", "na", "n/a", "#n/a", "nan", "nat", "null", "none")
DATE_LIKE = r"^\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}\b"

_TIME = r"(?:t|,?\s+)\d{1,2}:\d\d.*$"
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+"
_YEAR_LAST = r"^(\d{1,2})([-/.]) ?(\d{1,2})[-/.] ?(\d{4}|\d\d)$"
_FORMATS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")


class UnclearDateError(ValueError):
    """A spelling whose day and month cannot be told apart."""

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(problem)
        self.position = position


def parse_dates(spellings: pd.Series) -> pd.Series:
    """The date that each text stands for, or NaT. One order of day and month must fit them all."""
    dates = pd.to_datetime(spellings, format="%Y-%m-%d", errors="coerce").astype("datetime64[s]")
    dates = dates.where(spellings.str.match(r"\d"))  # pandas would also take "today"
    text = spellings[dates.isna() & ~spellings.str.lower().isin(BLANKS)]
    if text.empty:
        return dates
    text = text.str.normalize("NFKC").str.lower()
    text = text.str.replace(_TIME, "", regex=True).str.replace(_WEEKDAY, "", regex=True)
    words = (
        text.str.replace(r"(\d)(?:st|nd|rd|th)\b", r"\1", regex=True)
        .str.replace(r"([a-z]{3})[a-z]*", r" \1 ", regex=True)
        .str.replace(r"[-/.,\s]+", " ", regex=True)
        .str.strip()
    )
    words = words[words.str.contains(r"\d")]
    readings = [pd.to_datetime(words, format=form, errors="coerce") for form in _FORMATS]
    for reading in (*readings, _year_last(text), _from_digits(text)):
        dates = dates.fillna(reading.astype("datetime64[s]"))
    return dates


def _year_last(text: pd.Series) -> pd.Series:
    """31/01/2024 or 1/31/24: any number above 12 settles the order for the whole table."""
    parts = text.str.extract(_YEAR_LAST).dropna()
    parts = parts[(parts[1] != "-") | (parts[3].str.len() == 4)]  # 24-01-15 may begin with its year
    first, second, year = (parts[part].astype(int) for part in (0, 2, 3))
    day_first, month_first = first > 12, second > 12
    if day_first.any() and month_first.any():
        rarer, usual = sorted((day_first, month_first), key=sum)
        raise UnclearDateError(rarer.idxmax(), f"has day and month in another order than '{text[usual.idxmax()]}'")
    unclear = (first != second) & (parts[1] != ".")  # nobody writes the month first with dots
    if unclear.any() and not (day_first | month_first).any():
        raise UnclearDateError(unclear.idxmax(), "may be day first or month first, and no other date tells")
    day, month = (second, first) if month_first.any() else (first, second)
    year = year.where(year >= 100, (year + 50) % 100 + 1950)
    return pd.to_datetime((year * 10_000 + month * 100 + day).astype("str"), format="%Y%m%d", errors="coerce")


def _from_digits(text: pd.Series) -> pd.Series:
    """20240131, a spreadsheet's day number, or a Unix time of midnight (any other lacks its zone)."""
    compact = pd.to_datetime(text[text.str.fullmatch(r"\d{8}")], format="%Y%m%d", errors="coerce")
    serial = text[text.str.fullmatch(r"[1-6]\d{4}(?:\.\d+)?")].astype(float) // 1 - 25_569
    seconds = text[text.str.fullmatch(r"\d{9,10}(?:000)?")].str.replace(r"^(\d{9,10})000$", r"\1", regex=True)
    days = pd.concat([serial, seconds.astype(float) / 86_400])
    counted = pd.to_datetime(days[days % 1 == 0].astype(int), unit="D")
    return pd.concat([compact.astype("datetime64[s]"), counted.astype("datetime64[s]")])
