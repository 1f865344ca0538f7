"""The settings of a run: their defaults and their limits."""

import datetime
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from backtester.defaults import DEMO, MAX_AGE_DAYS, MIN_COVERAGE
from backtester.section import Section

Rebalance = Literal["weekly", "monthly", "quarterly", "yearly"]
Fraction = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1, le=10**9)]
_OrNone = BeforeValidator(lambda value: None if value == "none" else value)  # TOML has no null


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
    max_positions: Annotated[Count | None, _OrNone] = None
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

    largest: Annotated[Count | None, _OrNone] = None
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
