"""Names, as a message lists them."""

from collections.abc import Sequence


def listed(names: Sequence[str], most: int = 12) -> str:
    """The first few names, and how many follow."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
