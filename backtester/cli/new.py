"""The command that starts a new strategy."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Annotated

from typer import Argument, Option

from backtester.errors import InputError


def new(
    name: Annotated[str, Argument(metavar="NAME", help="Such as my_idea.")],
    learning: Annotated[bool, Option("--learning", help="Start from a strategy that trains a model.")] = False,
) -> None:
    """Write a working NAME.py and NAME.toml in this folder."""
    name = name.removesuffix(".py")
    if not re.fullmatch(r"[^\W\d_][\w-]*", name):
        raise InputError(f"NAME should be a letter followed by letters, digits, - or _, as in my_idea; got '{name}'.")
    templates = {
        Path(f"{name}.py"): "learning.txt" if learning else "rule.txt",
        Path(f"{name}.toml"): "config.txt",
    }
    for path in templates:
        if path.exists():
            raise InputError(f"{path} exists already. Choose another name, or move it.")
    title = "".join(part[:1].upper() + part[1:] for part in re.split("[-_]", name))
    title += "Idea" * (title in ("Strategy", "LearningStrategy", "Snapshot", "None", "True", "False"))
    for path, template in templates.items():
        text = (files(__package__) / "templates" / template).read_text(encoding="utf-8")
        path.write_text(Template(text).substitute(name=name, title=title), encoding="utf-8")
    print(f"Wrote {name}.py and {name}.toml. Next:\n\n  backtester run {name}.toml\n  backtester audit {name}.toml")
