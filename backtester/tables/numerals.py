"""Numbers as people spell them: decimal commas, thousands marks, currency signs, brackets, percent."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from backtester.tables.dates import BLANKS, DATE_LIKE

_NO_VALUE = pa.array([*BLANKS, "n.a.", "nm", "n/m", "#div/0!"])
_BLOCK = 1 << 18  # cells at a time, which bounds the memory that tidying takes

_TIDYING = (
    (r"^\s+|\s+$|\s*[$€£¥]\s*", ""),
    ("\u2212|\u2013", "-"),
    (r"^\((.+)\)$|^(.*\d)-$", r"-\1\2"),
    (r"(\d)[ '\x{2019}](\d{3})", r"\1\2"),
    (r"(\d)[ '\x{2019}](\d{3})", r"\1\2"),  # again, as neighbouring groups overlap
    (r"\s*%$", "e-2"),
)


def _grammar(decimal_mark: str) -> str:
    thousands = "," if decimal_mark == "." else "."
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+)"
    return rf"^[-+]?(?:(?:{whole}(?:[{decimal_mark}]\d*)?|[{decimal_mark}]\d+)(?:e[-+]?\d+)?|inf|infinity)$"


def _tidy(text: pa.Array) -> pa.Array:
    text = pc.utf8_lower(pc.utf8_normalize(text, "NFKC"))
    for pattern, replacement in _TIDYING:
        text = pc.replace_substring_regex(text, pattern, replacement)
    return pc.if_else(pc.is_in(text, _NO_VALUE), None, text)


def _blocks(text: pa.Array) -> Iterable[pa.Array]:
    """The first block is small, because the first cells nearly always answer the question."""
    yield text[:50]
    for start in range(50, len(text), _BLOCK):
        yield text[start : start + _BLOCK]


def _any_match(text: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def holds_numbers(text: pa.Array) -> bool:
    """Whether any cell is meant as a number. `1.2bn` is, so that it is refused and not passed over."""
    for block in _blocks(text.drop_null()):
        undated = block.filter(pc.invert(pc.match_substring_regex(block, DATE_LIKE)))
        if _any_match(undated, r"^[^\pL\d]*\d[\d.,'\s\pZ]*(?:[eE][-+]?\d+|\pL{0,3})[^\pL\d]*$"):
            return True
    return False


def decimal_mark(columns: Iterable[pa.Array]) -> str | None:
    """The mark of the first cell that can be read one way only, such as 12,5 or 1,234.5."""
    for column in columns:
        for block in map(_tidy, _blocks(column)):
            point, comma = (pc.match_substring_regex(block, _grammar(mark)) for mark in ".,")
            if (first := pc.index(pc.xor(point, comma), True).as_py()) >= 0:
                return "." if point[first].as_py() else ","
    return None


def reads_either_way(text: pa.Array, marks: str) -> np.ndarray:
    """The cells, such as 1.234, in which one of `marks` may part decimals or thousands."""
    unclear = pc.match_substring_regex(_tidy(text), rf"^[-+]?[1-9]\d{{0,2}}[{marks}]\d{{3}}$")
    return unclear.fill_null(False).to_numpy(zero_copy_only=False)


def parse_numbers(text: pa.Array, mark: str) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's value (NaN when it has none), and which cells are not numbers at all."""
    values, unreadable = np.empty(len(text)), np.zeros(len(text), dtype=bool)
    for start in range(0, len(text), _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = text[rows]
        if (numbers := _plain(block) if mark == "." else None) is None:
            block = _tidy(block)
            valid = pc.match_substring_regex(block, _grammar(mark))
            unreadable[rows] = pc.invert(valid).fill_null(False).to_numpy(zero_copy_only=False)
            digits = pc.replace_substring(pc.if_else(valid, block, None), "," if mark == "." else ".", "")
            numbers = pc.replace_substring(digits, ",", ".").cast(pa.float64())
        values[rows] = numbers.to_numpy(zero_copy_only=False)
    return values, unreadable


def _plain(text: pa.Array) -> pa.Array | None:
    """Numbers as programs write them need no tidying, which makes them twenty times faster to read."""
    try:
        return text.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
