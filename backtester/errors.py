"""The errors that a user can mend. The command line shows them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, row or key, and the remedy."""


class StrategyError(InputError):
    """A strategy raised, or returned something unusable. The message shows the user's own line."""


class WorkersLost(InputError):
    """The cluster is gone, so no other task would fare better."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists them all when none is near."""
    choices = sorted(choices)
    if nearest := get_close_matches(word, choices, n=1, cutoff=0.6 if len(choices) > 1 else 0):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(choices)}." if choices else "None is defined."
