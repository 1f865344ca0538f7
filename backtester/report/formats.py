"""Numbers and names as a reader wants them."""

import math
import textwrap
from typing import Any

import pandas as pd

from backtester.report.forwarding import without_folders

MISSING = "n/a"
WIDTH = 100  # of text in the terminal
LONGEST_NAME = 40  # of a benchmark, in a table or a legend
LABELS = {
    "strategy": "Strategy",
    "equal_weight": "Equal weight",
    "baseline": "Baseline",
    "benchmark": "Benchmark",
    "overlay": "With overlay",
    "slots": "Fixed slots",
    "uncapped": "Without slot limit",
    "scored_names": "All that were scored",
}
_PERCENT_ENDINGS = ("_yield", "_margin", "_growth", "_to_assets", "accruals")


def number(value: Any, spec: str = ".2f") -> str:
    if pd.isna(value) or math.isinf(value):
        return MISSING
    text = format(value, spec)
    return text if text.strip("+-0.%") else text.lstrip("+-")  # what rounds to zero has no sign


def percent(value: Any, spec: str = ".1") -> str:
    return number(value, f"{spec}%")


def short(value: float) -> str:
    """1.2M, 350k."""
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= 0.9995 * size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"


def ratio(name: str, value: Any) -> str:
    """A ratio in its usual unit."""
    if pd.isna(value):
        return MISSING
    return percent(value) if name.endswith(_PERCENT_ENDINGS) or name.startswith("return_on") else short(value)


def label(name: str, benchmark_name: str | None = None) -> str:
    """What a reader calls a series. The benchmark's own name is marked, so that it passes for no other."""
    if name == "benchmark" and benchmark_name:
        return f"{benchmark_name[:LONGEST_NAME]}{'…' * (len(benchmark_name) > LONGEST_NAME)} (benchmark)"
    return LABELS.get(name) or without_folders(name)


def words(name: Any) -> str:
    return str(name).replace("_", " ")


def text_table(table: pd.DataFrame) -> str:
    """Columns of text to the left and of figures to the right."""
    columns = []
    for name, values in table.items():
        cells = [str(name), *("" if pd.isna(value) else str(value) for value in values)]
        figures = all(cell in ("", MISSING) or cell.lstrip("+-")[:1].isdigit() for cell in cells[1:])
        columns.append([(cell.rjust if figures else cell.ljust)(max(map(len, cells))) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def paragraph(text: str) -> str:
    return textwrap.fill(text, WIDTH)


def headline_figures(figures: Any) -> dict[str, str]:
    return {
        "CAGR": percent(figures["cagr"]),
        "Sharpe": number(figures["sharpe"]),
        "Max drawdown": percent(figures["max_drawdown"]),
    }
