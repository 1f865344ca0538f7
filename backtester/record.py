"""Typed results. A record's `dump()` is what its JSON file holds, and `model_validate` reads that back."""

import math
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

# A number that may be undefined: NaN here, null in a file.
Figure = Annotated[
    float,
    BeforeValidator(lambda value: math.nan if value is None else value),
    PlainSerializer(lambda value: value if math.isfinite(value) else None),
]
OMITTED_IF_NONE = Field(exclude_if=lambda value: value is None)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def dump(self) -> dict[str, Any]:
        """Python numbers, lists and ISO dates."""
        return self.model_dump(mode="json")
