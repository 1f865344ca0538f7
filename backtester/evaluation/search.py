"""Where a result stands among its project's tries. It alone, of a result's figures, depends on other runs."""

from backtester.evaluation.inference import LEVEL, Estimate
from backtester.record import UNKNOWN, Figure, Record


class Standing(Record):
    text: str
    id: int | None = None  # in the log; the figures are missing if that could not be written
    project: str | None = None
    number: int | None = None  # which try of the project it is
    tries: int | None = None
    p_value: Figure = UNKNOWN  # of the rank IC, as the best of all the tries
    overturns: bool = False  # whether the search undoes a verdict of skill


def survives(ic: Estimate, p_value: float) -> bool:
    return ic.passes and p_value < 1 - LEVEL


def judgement(ic: Estimate, tries: int, p_value: float) -> str:
    """One sentence, given the p-value of the rank IC as the best of `tries`."""
    if tries == 1:
        return "There is no search to allow for yet."
    if not ic.passes:
        return "Its rank IC does not pass even as a first try."
    figure = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    if survives(ic, p_value):
        return f"Its rank IC survives being the best of all {tries:,} ({figure})."
    return f"Its rank IC would pass as a first try, but does not survive being the best of {tries:,} ({figure})."
