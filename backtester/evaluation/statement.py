"""A judgement in words, in the parts that a reader takes in one after another."""

from pydantic import Field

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
