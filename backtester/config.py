"""The settings of a run: their defaults, their limits, and errors that say what to type instead."""

import datetime
import re
import tomllib
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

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

Rebalance = Literal["weekly", "monthly", "quarterly", "yearly"]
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


def _count_or_share(value: Any) -> Any:
    if isinstance(value, float) and 0 < value < 1:
        raise ValueError(f'should be a count, or a share written like "{100 * value:g}%"')
    if not isinstance(value, str):
        return value
    if share := re.fullmatch(r"\s*(\d+(?:\.\d+)?|\.\d+)\s*%\s*", value):
        if 0 < float(share[1]) <= 100:
            return f"{share[1]}%"
    elif value.strip().isdecimal():
        return int(value)
    raise ValueError('should be a count such as 10, or a share from "0.1%" to "100%"')


CountOrShare = Annotated[Annotated[int, Field(ge=0, le=10**9)] | str, BeforeValidator(_count_or_share)]
Size = Annotated[float, Field(ge=0, le=10)]
WEIGHTINGS = ("equal", "market_cap", "inverse_volatility", "score")


class Portfolio(Section):
    """Where a key is None, its default follows from the others."""

    top: CountOrShare = 10
    bottom: CountOrShare = 0
    exit_fraction: Annotated[Fraction | None, _OrNone] = None
    max_positions: Annotated[Annotated[int, Field(ge=1, le=10**9)] | None, _OrNone] = None
    long: Annotated[Size | None, _OrNone] = None
    short: Annotated[Size | None, _OrNone] = None
    weights: str = "equal"
    max_weight: Annotated[Annotated[float, Field(gt=0, le=1)] | None, _OrNone] = None
    sector_neutral: bool = False
    cost_bps: float = Field(default=10.0, ge=0, le=1000)
    borrow_bps: float = Field(default=50.0, ge=0, le=10_000)
    impact: float = Field(default=0.0, ge=0, le=100)
    capital: float = Field(default=100_000.0, ge=1, le=1e15)

    @property
    def sizes(self) -> tuple[float, float]:
        """Of the long and the short side, as multiples of the account."""
        long, short = (1.0 if size is None else size for size in (self.long, self.short))
        return long if self.top else 0.0, short if self.bottom else 0.0

    @property
    def history_days(self) -> int:
        """Trading days of prices needed before the first decision, for a volatility."""
        return 21 if self.impact or self.has_optimiser or self.weights == "inverse_volatility" else 0

    @property
    def has_optimiser(self) -> bool:
        return self.weights not in WEIGHTINGS

    @field_validator("weights")
    @classmethod
    def _known_or_dotted(cls, name: str) -> str:
        if name not in WEIGHTINGS and "." not in name:
            raise ValueError(f"should be {', '.join(WEIGHTINGS)} or an optimiser's dotted path")
        return name

    @model_validator(mode="after")
    def _sides_agree(self) -> Self:
        long, short = self.sizes
        shares = sum(float(count[:-1]) for count in (self.top, self.bottom) if isinstance(count, str))
        for wrong, problem in (
            (self.short and not self.bottom, "portfolio.short needs portfolio.bottom, the companies to sell short"),
            (self.long and not self.top, "portfolio.long needs portfolio.top, the companies to buy"),
            (
                not long and not short,
                "portfolio.top and portfolio.long should be above 0, unless there is a short side",
            ),
            (long - short > 1 + 1e-9, f"portfolio.long less portfolio.short should be at most 1; got {long - short:g}"),
            (shares > 100, "portfolio.top and portfolio.bottom should not be over 100% together"),
            (
                short and self.has_optimiser,
                "An optimiser in portfolio.weights makes long books. Remove portfolio.bottom",
            ),
        ):
            if wrong:
                raise ValueError(problem)
        return self


class Universe(Section):
    """Filters on each day's members."""

    largest: Annotated[Annotated[int, Field(ge=1, le=10**9)] | None, _OrNone] = None
    min_price: float = Field(default=0.0, ge=0)
    exclude_sectors: Annotated[
        tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
    ] = ()


class Exposure(Section):
    calm: Fraction = 1.0
    rally: Fraction = 0.5
    selloff: Fraction = 0.5


class Overlay(Section):
    exposure: Exposure = Exposure()
    hold_days: int = Field(default=5, ge=1, le=1000)  # as long as the window that describes a regime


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
    holdout: Annotated[datetime.date | None, _OrNone] = None
    project: Annotated[
        Annotated[str, Field(min_length=1, max_length=4096, coerce_numbers_to_str=True)] | None, _OrNone
    ] = None
    seed: int = Field(default=0, ge=0, lt=2**32)
    rebalance: Rebalance = "quarterly"
    lag_days: int = Field(default=62, ge=0, le=366)
    max_age_days: int = Field(default=MAX_AGE_DAYS, ge=1, le=3650)
    min_coverage: Fraction = MIN_COVERAGE
    fast: bool = False
    strategy: dict[str, Any] = Field(default_factory=dict)
    universe: Universe = Universe()
    portfolio: Portfolio = Portfolio()
    overlay: Annotated[Overlay | None, _OrNone] = None
    demo: Demo = Demo()

    @model_validator(mode="after")
    def _start_comes_first(self) -> Self:
        if self.start and self.end and self.start >= self.end:
            raise ValueError(f"start ({self.start}) must come before end ({self.end})")
        if self.start and self.holdout and self.start >= self.holdout:
            raise ValueError(
                f"start ({self.start}) must come before holdout ({self.holdout}), which seals that day and all later "
                "ones. Choose an earlier start; `backtester reveal` runs the sealed years"
            )
        return self

    def unsealed(self) -> Self:
        """The same without its hold-out."""
        return self.model_copy(update={"holdout": None})


_SECTIONS: dict[str, type[Section]] = {
    "portfolio": Portfolio,
    "universe": Universe,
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
        misplaced = [
            f"{name}.{key}" for name in ("portfolio", "universe", "demo") if key in _SECTIONS[name].model_fields
        ]
        return f"Unknown key '{key}'. {suggestion(location[depth], misplaced or model.model_fields)}"
    if first["type"] == "missing" and len(location) == depth + 1:
        return f"{key} has no default. Give it a value."
    if not location or (first["type"] == "value_error" and location == ["portfolio"]):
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
