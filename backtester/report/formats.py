"""Numbers and names as a reader wants them."""

import math
import re
import textwrap
from pathlib import PureWindowsPath
from typing import Any

import pandas as pd

from backtester.evaluation.search import Standing

MISSING = "n/a"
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
_QUOTED = re.compile(r'"((?:[^"\\\n]|\\.)*)"')


def number(value: Any, spec: str = ".2f") -> str:
    return (
        MISSING
        if pd.isna(value) or math.isinf(value)
        else format(value, spec.replace(",", "z,") if "," in spec else spec.replace(".", "z."))
    )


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


def label(name: str) -> str:
    return LABELS.get(name, name)


def words(name: Any) -> str:
    return str(name).replace("_", " ")


def without_folders(name: str) -> str:
    """Only the last part of an absolute path, since reports are forwarded. Any other name is unchanged."""
    path = PureWindowsPath(name)  # reads either kind of slash
    return f"…/{path.name}" if path.root else name


def config_without_folders(config: str) -> str:
    return _QUOTED.sub(lambda match: f'"{without_folders(match[1])}"', config)


def text_table(table: pd.DataFrame) -> str:
    """Columns of text to the left and of figures to the right."""
    columns = []
    for name, values in table.items():
        cells = [str(name), *("" if pd.isna(value) else str(value) for value in values)]
        figures = all(cell in ("", MISSING) or cell.lstrip("+-")[:1].isdigit() for cell in cells[1:])
        columns.append([(cell.rjust if figures else cell.ljust)(max(map(len, cells))) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def paragraph(text: str) -> str:
    return textwrap.fill(text, 100)


def with_search(verdict: str, search: Standing | None) -> list[str]:
    """The verdict and what the search does to it, which comes first where it overturns it."""
    if search is None:
        return [verdict]
    return [search.text, verdict] if search.overturns else [verdict, search.text]


def headline_figures(figures: Any) -> dict[str, str]:
    return {
        "CAGR": percent(figures["cagr"]),
        "Sharpe": number(figures["sharpe"]),
        "Max drawdown": percent(figures["max_drawdown"]),
    }
