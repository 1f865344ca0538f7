"""All that the reader is told about one kind of table."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Layout:
    """A column that is named under `aliases` or later need not be among the table's own."""

    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # a column's other headers, best first

    key: str = "key"  # the column that says what a row is about
    time: str = "date"  # the column that says when
    value_noun: str = "value"  # what messages call a cell of a matrix
    dates: tuple[str, ...] = ("date",)
    texts: tuple[str, ...] = ()
    row_names: tuple[str, ...] = ()  # quoted in a message, beside the row's number
    may_be_left_off: tuple[str, ...] = ()  # a typed row may stop before these; any other short row lost a cell
    open_ended: tuple[str, ...] = ()  # dates in which "present" or the year 9999 means none

    foreign: tuple[str, ...] = ()  # headers that show a table to be of another kind, though it has our columns
    section: str = ""  # the table's title in a file of titled sections
    part_title: str = ""  # a pattern: blocks whose titles match it, each differently, are parts of one table
    has_remarks: bool = False  # rows such as subtotals stand among the records, lack a required cell, and may be short

    max_keys: int = sys.maxsize
    max_cells: int = sys.maxsize  # dates x keys, and so also the rows of any table

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.required, *self.optional)

    def headers_for(self, column: str) -> tuple[str, ...]:
        """The headers that `column` may have, best first."""
        return (column, *self.aliases.get(column, ()))
