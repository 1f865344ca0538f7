"""Which row of a file is the header, and which of our columns each of its cells names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from backtester.errors import InputError
from backtester.tables.dates import DATE_LIKE
from backtester.tables.layout import Layout

HEADER_WITHIN = 100  # rows from the top
UNUSED = "\0unused"  # in place of a header: a column that is known and not wanted


def letters(header: str) -> str:
    """What counts when headers are compared: `Adj. Close` and `adj_close` are one."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header).casefold())


def headers_in(line: str) -> set[str]:
    """The `letters` of each header in a first line, whatever separates them: enough to tell whose file it is."""
    return {*map(letters, re.split(r"[,;\t|]", line))}


def snake_case(header: str) -> str:
    """The name of a user's own measure or factor: `PE Ratio` is `pe_ratio`."""
    return re.sub(r"[\s\-]+", "_", header.casefold())


def likeness(row: Sequence[str], layout: Layout) -> tuple[int, int]:
    """How like a header a row is: the columns of ours that it names, then its filled cells."""
    if any(re.search(DATE_LIKE, cell.strip(' "')) for cell in row):
        return (0, 0)  # data, or a line such as "Date, 2024-05-01" above the table
    cells = [letters(cell) for cell in row]
    named = sum(any(letters(name) in cells for name in layout.headers_for(c)) for c in layout.columns)
    return (0 if foreign_column(row, layout) else named, sum(map(bool, cells)))


def heads(row: Sequence[str], layout: Layout) -> bool:
    """Whether a row names every column that the table needs, and none of another kind of table."""
    if not likeness(row, layout)[0]:
        return False
    cells = {*map(letters, row)}
    return all(cells & {*map(letters, layout.headers_for(column))} for column in layout.required)


def foreign_column(row: Sequence[str], layout: Layout) -> str | None:
    """The first header that only another kind of table has."""
    foreign = {*map(letters, layout.foreign)}
    return next((cell for cell in row if foreign and letters(cell) in foreign), None)


def find_header(rows: Sequence[Sequence[str]], layout: Layout, label: str) -> int:
    """The position of the header among a file's first rows; titles and notes may stand above it."""
    scores = [likeness(row, layout) for row in rows[:HEADER_WITHIN]]
    if max(scores, default=(0, 0))[1] == 0:
        problem = "has no header row" if any(any(row) for row in rows) else "is empty"
        raise InputError(f"{label} {problem}. It needs a row that names {', '.join(layout.required)}.")
    at = scores.index(max(scores))
    if not scores[at][0]:  # no name of ours: notes and rows of data may both have more cells than the header
        at = next((n for n in range(len(scores) - 1) if _heads_unnamed_dates(rows[n], rows[n + 1])), at)
    dated = [n for n, row in enumerate(rows[:at], 1) if sum(map(bool, row)) > 1 and re.search(DATE_LIKE, row[0])]
    if len(dated) > 1 and layout.time in layout.required and not any(heads(row, layout) for row in rows[:at]):
        raise InputError(f"{label} has data in row {dated[0]}, above the header in row {at + 1}. Keep one table.")
    return at


def _heads_unnamed_dates(row: Sequence[str], below: Sequence[str]) -> bool:
    is_dated = bool(below) and bool(re.search(rf"{DATE_LIKE}|^\d{{8}}$", below[0].strip()))
    return is_dated and any(row) and not row[0].strip()


def column_names(header: Sequence[str], layout: Layout, label: str) -> list[str]:
    """Our name for each column that we know, the user's own for the rest, and "" for the unnamed."""
    names = [unicodedata.normalize("NFC", cell).strip("\ufeff").strip() for cell in header]
    names = ["" if re.fullmatch(r"Unnamed: \d+", name) else name for name in names]
    spellings = [letters(name) for name in names]
    for column in layout.columns:
        best = next((s for s in map(letters, layout.headers_for(column)) if s in spellings), None)
        names = [column if s == best else name for name, s in zip(names, spellings, strict=True)]
        spellings = ["" if s == best else s for s in spellings]
    if names and not names[0]:  # pandas saves its index without a name: dates, or else row numbers
        names[0] = next((column for column in layout.required[:1] if column not in names), UNUSED)
    refuse_repeats((name for name in names if name not in ("", UNUSED)), label)
    return names


def refuse_repeats(names: Iterable[str], label: str) -> None:
    """Raise if two columns go by one name."""
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{label} has {count} columns for '{name}'. Remove or rename all but one.")


def meant_for(header: str, columns: Iterable[str]) -> str | None:
    """The column that `header` misspells, if any. `revenue_ps` is a name of its own; `revenu` is not."""
    written = letters(re.sub(r"[(\[].*[)\]]", "", header))  # less a unit, as in "Revenue (USD m)"
    for column in columns:
        right = letters(column)
        if snake_case(header).startswith(f"{column}_") and written != right:
            continue
        near = abs(len(written) - len(right)) <= 2 and get_close_matches(written, [right], cutoff=0.8)
        if near or sorted(written) == sorted(right):
            return column
    return None
