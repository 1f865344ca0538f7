"""Progress bars, shown only on a terminal so that logs and pipes stay clean."""

import sys
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.console import Console

T = TypeVar("T")


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    if not sys.stderr.isatty():
        return steps

    from rich import progress

    return progress.track(steps, description, total=total, console=_console(), transient=True)


@cache
def _console() -> "Console":
    """One console for all bars, so that they nest."""
    from rich.console import Console

    return Console(stderr=True)
