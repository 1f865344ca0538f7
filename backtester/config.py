"""The settings of a run: their defaults, their limits, and errors that say what to type instead."""

import datetime
import re
import tomllib
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from backtester.defaults import DEMO, MAX_AGE_DAYS, MIN_COVERAGE
from backtester.errors import InputError, suggestion

NONE, UNSAVED = "$none", "$unsaved"  # in a saved config, the keys of tables that stand for no value
_KEY_PART = re.compile(r"""(?:"([^"]*)"|'([^']*)'|([^.]*))(?:\.(.*))?""", re.DOTALL)

Fraction = Annotated[float, Field(ge=0, le=1)]
_OrNone = BeforeValidator(lambda value: None if value == "none" else value)  # TOML has no null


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


class Portfolio(Section):
    top: int = Field(default=10, ge=1)
    exit_fraction: Fraction = 1 / 3
    max_positions: Annotated[Annotated[int, Field(ge=1)] | None, _OrNone] = None
    cost_bps: float = Field(default=10.0, ge=0, le=1000)
    capital: float = Field(default=100_000.0, ge=1, le=1e15)


class Exposure(Section):
    calm: Fraction = 1.0
    rally: Fraction = 1.0
    selloff: Fraction = 0.5


class Overlay(Section):
    exposure: Exposure = Exposure()


class Demo(Section):
    """The simulated market behind `data = "demo"`."""

    seed: int = Field(default=0, ge=0)
    signal: float = Field(default=1.0, ge=0, le=10)
    companies: int = Field(default=260, ge=20, le=10_000)
    years: int = Field(default=12, ge=1, le=40)


class Config(Section):
    data: str = DEMO
    start: Annotated[datetime.date | None, _OrNone] = None
    end: Annotated[datetime.date | None, _OrNone] = None
    seed: int = Field(default=0, ge=0, lt=2**32)
    lag_days: int = Field(default=62, ge=0, le=366)
    max_age_days: int = Field(default=MAX_AGE_DAYS, ge=1, le=3650)
    min_coverage: Fraction = MIN_COVERAGE
    fast: bool = False
    strategy: dict[str, Any] = Field(default_factory=dict)
    portfolio: Portfolio = Portfolio()
    overlay: Annotated[Overlay | None, _OrNone] = None
    demo: Demo = Demo()

    @model_validator(mode="after")
    def _start_precedes_end(self) -> Self:
        if self.start and self.end and self.start >= self.end:
            raise ValueError(f"start ({self.start}) must come before end ({self.end})")
        return self


_SECTIONS: dict[str, type[Section]] = {
    "portfolio": Portfolio,
    "overlay": Overlay,
    "exposure": Exposure,
    "demo": Demo,
}


def parse_value(text: str) -> Any:
    """A value as TOML reads it; a bare word is text, and 1/3 a number."""
    if fraction := re.fullmatch(r"\s*(\d+)/([1-9]\d*)\s*", text):
        return int(fraction[1]) / int(fraction[2])
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()


def merged(settings: Mapping[str, Any], changes: Mapping[str, Any], _path: tuple[str, ...] = ()) -> dict[str, Any]:
    """`settings` with `changes` laid over them. A change's key may be dotted, and its value a table.

    The keys inside a strategy's setting are the user's data, such as `BRK.B`, and are never split.
    """
    result = dict(settings)
    for key, value in changes.items():
        name, *inner = [key] if _is_setting(_path) else _split(str(key), result)
        for part in reversed(inner):
            value = {part: value}
        table, path = result.get(name), (*_path, name)
        if isinstance(value, Mapping):
            if isinstance(table, Mapping) and not (NONE in table or UNSAVED in table):
                value = merged(table, value, path)
            elif not _is_setting(path):
                value = merged({}, value, path)
        result[name] = value
    return result


def _is_setting(path: tuple[str, ...]) -> bool:
    return len(path) > 1 and path[0] == "strategy"


def _split(key: str, table: Any) -> list[str]:
    """The parts of a dotted key. One in quotes, or one that the table already has, keeps its dots."""
    table = table if isinstance(table, Mapping) else {}
    match = _KEY_PART.fullmatch(key)
    if key in table or not match:
        return [key]
    name = match[1] or match[2] or match[3] or ""
    return [name] if match[4] is None else [name, *_split(match[4], table.get(name))]


def _explain(model: type[Section], error: ValidationError, prefix: str) -> str:
    problems = error.errors()
    first = problems[0]
    location = [str(part) for part in first["loc"]]
    depth = 0
    while model.__module__ == __name__ and depth < len(location) - 1 and location[depth] in _SECTIONS:
        model = _SECTIONS[location[depth]]
        depth += 1
    key = prefix + ".".join(location[: depth + 1])
    if first["type"] == "extra_forbidden":
        misplaced = [f"{name}.{key}" for name in ("portfolio", "demo") if key in _SECTIONS[name].model_fields]
        return f"Unknown key '{key}'. {suggestion(location[depth], misplaced or model.model_fields)}"
    if first["type"] == "missing" and len(location) == depth + 1:
        return f"{key} has no default. Give it a value."
    if not location:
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
