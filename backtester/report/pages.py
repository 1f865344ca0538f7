"""Filling the HTML templates. Every value is escaped, so users' text stays text."""

from functools import cache
from typing import TYPE_CHECKING, Any

import pandas as pd

from backtester.report import formats

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    for name in ("number", "percent", "short", "label", "words", "without_folders", "config_without_folders"):
        environment.filters[name] = getattr(formats, name)
    environment.tests["known"] = pd.notna
    return environment
