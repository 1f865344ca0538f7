"""Filling the HTML templates. Every value is escaped, so users' text stays text, and loses its folders."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any

import pandas as pd
from markupsafe import Markup, escape

from backtester.report import formats
from backtester.report.forwarding import without_folders
from backtester.report.opening import SIMULATED

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader
    from jinja2.filters import do_truncate

    from backtester.report.contents import with_contents

    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=_shown
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    for name in ("number", "percent", "short", "label", "words"):
        environment.filters[name] = getattr(formats, name)
    # A path that was cut first would end in a folder's name, and keep it.
    environment.filters["truncate"] = lambda text, length: do_truncate(environment, _shown(text), length)
    environment.filters["with_contents"] = with_contents
    environment.filters["with_code"] = _with_code
    environment.globals["SIMULATED"] = SIMULATED
    environment.tests["known"] = pd.notna
    return environment


def _with_code(text: str) -> Markup:
    """A sentence that the terminal shows too, with what stands between backticks set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(_shown(text)))))


def _shown(value: Any) -> Any:
    """Markup is made of values that have passed through here already."""
    return without_folders(value) if isinstance(value, str) and not hasattr(value, "__html__") else value
