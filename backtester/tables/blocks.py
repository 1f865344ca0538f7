"""The tables within one sheet or text file, told apart from each other, their titles and the small print."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from backtester.errors import InputError
from backtester.tables import headers, vendors
from backtester.tables.dates import BLANKS
from backtester.tables.layout import Layout

Row = list[str]

_FIGURE = re.compile(r"[\W_]*\d[\d\W]*")  # a number or a date, in any spelling
_PROSE = re.compile(r"[#*©].*\w|(?i:sources?|notes?):.*|(?=\D)(?:\S+\s+){3}.*", re.DOTALL)


@dataclass
class Block:
    number: int  # of the header's row, counted from 1
    title: str
    header: Row
    rows: dict[int, Row] = field(default_factory=dict)  # by number


def split(rows: Sequence[Row], first: int, layout: Layout) -> list[Block]:
    """Every table among `rows`. The row at the position `first` is known to be a header."""
    if vendors.is_tagged(rows[first]):
        return _tagged(rows)
    blocks: list[Block] = []
    title, after_gap = "", False
    for at, row in enumerate(rows):
        if not (filled := [cell for cell in row if cell]):
            after_gap = True
            continue
        is_other = headers.foreign_column(row, layout) is not None and not _has_figures(row)
        is_other |= after_gap and at > first and _heads_another_kind(row, blocks[-1], title)
        if at == first or is_other or (headers.heads(row, layout) and not _has_figures(row)):
            if blocks and title and (after_gap or " " in title):
                blocks[-1].rows.popitem()
            blocks.append(Block(at + 1, title, row))
        elif blocks:
            blocks[-1].rows[at + 1] = row
        title = filled[0] if len(filled) == 1 else ""
        after_gap = after_gap and len(filled) == 1
    for block in blocks:
        _drop_small_print(block)
    return blocks


def choose(blocks: list[Block], layout: Layout, label: str) -> list[Block]:
    """The block that is the table, or the blocks whose titles say that they are its parts. Empty if none is."""
    fit = [block for block in blocks if headers.heads(block.header, layout)]
    if layout.section and (named := [block for block in fit if block.title == layout.section]):
        return named
    fit = [block for block in fit if block.rows] or fit[-1:]
    parts = {found[0] for block in fit if layout.part_title and (found := re.search(layout.part_title, block.title))}
    if len(fit) > 1 and len(parts) < len(fit):
        raise InputError(
            f"{label} has {len(fit)} tables that may be the {layout.name}, headed in rows "
            f"{', '.join(str(block.number) for block in fit[:8])}. Keep one, or put them under one header."
        )
    return fit


def even_row(row: Row, names: Sequence[str], layout: Layout, place: str) -> Row:
    """A cell for each name, from a row that may have more or fewer, when that can mean one thing only."""
    if len(row) == len(names):
        return row
    cells = [*row, *[""] * len(names)][: len(names)]
    is_remark = layout.has_remarks and any(
        cell.lower() in BLANKS for name, cell in zip(names, cells, strict=True) if name in layout.required
    )
    may_stop = all(not name or name.lower() in layout.may_be_left_off for name in names[len(row) :])
    if any(row[len(names) :]) or not (is_remark or may_stop):
        raise InputError(
            f"{place}: {', '.join(row)[:80]!r} has {len(row)} cells and the header has {len(names)}. "
            "Mend or remove the row; a cell that holds the separator needs a pair of quotation marks."
        )
    return cells


def _tagged(rows: Sequence[Row]) -> list[Block]:
    blocks: list[Block] = []
    for number, row in enumerate(rows, 1):
        if vendors.is_tagged(row):
            blocks.append(Block(number, row[0], row[2:]))
        elif blocks and row[1:2] == [vendors.DATA_TAG]:
            blocks[-1].rows[number] = row[2:]
    return blocks


def _has_figures(row: Row) -> bool:
    return any(map(_FIGURE.fullmatch, row))


def _width(row: Row) -> int:
    return max((n for n, cell in enumerate(row, 1) if cell.lower() not in BLANKS), default=0)


def _heads_another_kind(row: Row, above: Block, title: str) -> bool:
    """Words alone, below a table of figures. One row with a bad number looks so too, so it takes a second sign."""
    words = [cell for cell in row if cell.lower() not in BLANKS]
    if len(words) < 2 or _has_figures(row) or (above.rows and not any(map(_has_figures, above.rows.values()))):
        return False
    is_familiar = {*map(headers.letters, words)} & {*map(headers.letters, filter(None, above.header))}
    is_other_size = (len(words) > 2 or bool(title)) and _width(row) != _width(above.header)
    return bool(is_familiar) or (is_other_size and bool(above.rows))


def _drop_small_print(block: Block) -> None:
    """Sentences below the last row. A row that only lacks its numbers stays, to be refused."""
    while block.rows:
        number, row = next(reversed(block.rows.items()))
        filled = [cell for cell in row if cell]
        is_apart = number - 1 != block.number and number - 1 not in block.rows
        is_cut_at_commas = is_apart and len(filled) < _width(block.header) and not _has_figures(row)
        if not ((len(filled) == 1 or is_cut_at_commas) and _PROSE.fullmatch(filled[0])):
            return
        block.rows.popitem()
