"""A checked table of settings, whose errors say what to type instead."""

from collections.abc import Mapping
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from backtester.errors import InputError, suggestion


class Section(BaseModel):
    """A table of settings."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        protected_namespaces=(),
    )

    @field_validator("*", mode="wrap")
    @classmethod
    def _true_is_no_number(cls, value: Any, validate: Any) -> Any:
        valid = validate(value)
        if isinstance(value, bool) and not isinstance(valid, bool):
            raise ValueError("should not be true or false")
        return valid

    @classmethod
    def checked(cls, values: Mapping[str, Any], prefix: str = "") -> Self:
        """Validate `values`; an error names the first bad key, behind `prefix`."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            raise InputError(_explain(cls, error, prefix)) from None


def _sections(model: type[Section]) -> dict[str, type[Section]]:
    """The tables within it, by key."""
    return {
        name: kind
        for name, field in model.model_fields.items()
        for kind in (field.annotation, *get_args(field.annotation))
        if isinstance(kind, type) and issubclass(kind, Section)
    }


def _explain(model: type[Section], error: ValidationError, prefix: str) -> str:
    problems = error.errors()
    first = problems[0]
    location = [str(part) for part in first["loc"]]
    depth = 0
    while depth < len(location) - 1 and (inner := _sections(model).get(location[depth])):
        model, depth = inner, depth + 1
    key = prefix + ".".join(location[: depth + 1])
    if first["type"] == "extra_forbidden":
        misplaced = [f"{name}.{key}" for name, inner in _sections(model).items() if key in inner.model_fields]
        return f"Unknown key '{key}'. {suggestion(location[depth], misplaced or model.model_fields)}"
    if first["type"] == "missing" and len(location) == depth + 1:
        return f"{key} has no default. Give it a value."
    is_of_section = first["type"] == "value_error" and isinstance(first["input"], Mapping)
    if not location or (is_of_section and location[-1] in _sections(model)):  # a rule that names its own keys
        return first["msg"].removeprefix("Value error, ") + "."
    if first["type"].startswith("date_"):
        return f"{key} should be a date such as 2008-01-01; got {first['input']!r}."
    # A setting that takes several kinds of value fails once for each.
    rules = dict.fromkeys(
        problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        for problem in problems
        if problem["loc"][: depth + 1] == first["loc"][: depth + 1]
    )
    return f"{key} {', or '.join(rules)}; got {first['input']!r}."
