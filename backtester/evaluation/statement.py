"""A judgement in words, in the parts that a reader takes in one after another."""

from pydantic import Field

from backtester.evaluation.inference import Estimate
from backtester.record import Record


class Statement(Record):
    """All but the headline are whole sentences."""

    headline: str
    sentence: str = ""  # what the headline means here
    alarms: list[str] = Field(default_factory=list)  # reasons to disbelieve the headline, which are shown before it
    evidence: list[str] = Field(default_factory=list)
    caveats: list[str] = Field(default_factory=list)

    def as_text(self) -> str:
        """One paragraph, which begins with the headline."""
        return " ".join(filter(None, [f"{self.headline}.", self.sentence, *self.alarms, *self.evidence, *self.caveats]))


def as_sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def what_is_ruled_out(ic: Estimate) -> str:
    """A clause for a rank IC that does not pass."""
    return (
        f"a true rank IC above {ic.interval[1]:.3f} is ruled out; a smaller one could have been missed, "
        f"by a test that finds {ic.detectable:.3f} four times in five"
    )
