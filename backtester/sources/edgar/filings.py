"""An EDGAR companyfacts document, regrouped from tag by tag into filing by filing."""

import gzip
import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from backtester.errors import InputError
from backtester.sources.edgar.xbrl import COVER_SHARES, PUBLIC_FLOAT, TAGS, with_totals
from backtester.sources.spans import Span

T = TypeVar("T")

# Proxy statements and prospectuses repeat figures too, but unaudited and often at the wrong scale.
REPORT_FORMS = ("10-K", "10-Q", "20-F", "40-F", "8-K", "6-K")
UNITS = ("USD", "shares")


class PublicFloat(NamedTuple):
    """The market value of the shares that insiders do not hold, from an annual report's cover."""

    day: date
    filed: date
    dollars: float


@dataclass(frozen=True)
class Filing:
    filed: date
    figures: dict[Span, dict[str, float]]  # by tag
    cover_shares: float | None

    @cached_property
    def tags(self) -> set[str]:
        return set().union(*self.figures.values())


def needed_part(document: Any) -> dict[str, Any]:
    """The document with only the tags that we read: about a tenth of it."""
    return {
        "facts": {
            taxonomy: {tag: {"units": tags[tag]["units"]} for tag in sorted(TAGS.intersection(tags))}
            for taxonomy, tags in document["facts"].items()
        }
    }


def read_facts(path: Path, parse: Callable[[Any], T]) -> T:
    try:
        content = path.read_bytes()
        return parse(json.loads(gzip.decompress(content) if path.suffix == ".gz" else content))
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Give an EDGAR companyfacts file.") from None
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is not a whole EDGAR companyfacts file (.json or .json.gz). Delete it, and download it again."
        ) from error


def filings_of(document: Any) -> list[Filing]:
    """In order of filing. `fy`, `fp` and `frame` describe the filing and not the fact, so they go unread."""
    stated: dict[tuple[str, str], dict[Span, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
    covers: dict[tuple[str, str], float] = {}
    for tag, fact in _facts(document):
        filing = (fact["filed"], fact.get("accn", ""))
        if tag == COVER_SHARES:
            covers[filing] = max(float(fact["val"]), covers.get(filing, 0))
        elif tag != PUBLIC_FLOAT and fact["end"] <= fact["filed"]:  # anything later is a forecast or a slip
            span = Span(date.fromisoformat(fact.get("start", fact["end"])), date.fromisoformat(fact["end"]))
            stated[filing][span][tag] = float(fact["val"])
    return [
        Filing(
            date.fromisoformat(filing[0]),
            {span: with_totals(figures) for span, figures in sorted(stated[filing].items())},
            covers.get(filing),
        )
        for filing in sorted(stated)
    ]


def floats_of(document: Any) -> list[PublicFloat]:
    return [
        PublicFloat(date.fromisoformat(fact["end"]), date.fromisoformat(fact["filed"]), float(fact["val"]))
        for tag, fact in _facts(document)
        if tag == PUBLIC_FLOAT and fact["end"] <= fact["filed"]
    ]


def _facts(document: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    for tags in needed_part(document)["facts"].values():
        for tag, concept in tags.items():
            for unit in UNITS:
                for fact in concept["units"].get(unit, ()):
                    if fact.get("val") is not None and fact.get("form", "10-Q").startswith(REPORT_FORMS):
                        yield tag, fact
