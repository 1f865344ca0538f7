"""Typed results. A record's `dump()` is what its JSON file holds, and `model_validate` reads that back."""

import math
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, WrapSerializer

# A number that may be undefined: NaN here, null in a file.
Figure = Annotated[
    float,
    BeforeValidator(lambda value: math.nan if value is None else value),
    PlainSerializer(lambda value: value if math.isfinite(value) else None),
]
UNKNOWN = math.nan  # the default of a figure that results stored earlier lack
OMITTED_IF_NONE = Field(exclude_if=lambda value: value is None)
_Part = TypeVar("_Part")
# A part that could not be computed: None here, an empty table in a file.
OrEmpty = Annotated[
    _Part | None,
    BeforeValidator(lambda value: value or None),
    WrapSerializer(lambda value, dump: dump(value) or {}),
]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def dump(self) -> dict[str, Any]:
        """Python numbers, lists and ISO dates."""
        return self.model_dump(mode="json")
