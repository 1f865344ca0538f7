"""The options that several commands share, and how a command ends."""

from collections.abc import Callable
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from backtester.cli.destination import claim, default_folder
from backtester.errors import InputError
from backtester.output import require_writable

Config = Annotated[
    str, Argument(metavar="CONFIG", help="A config file, a .py file, a table of scores, or a built-in's name.")
]
Data = Annotated[str | None, Option("--data", metavar="DIR", help="The dataset's folder, or demo.")]
Out = Annotated[Path | None, Option("--out", metavar="DIR", help="Where to write; by default under reports/.")]
Set = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")]
Jobs = Annotated[int | None, Option("--jobs", metavar="N", help="Worker processes; by default one for each core.")]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the cache.")]


def pairs(option: str, given: list[str] | None) -> list[tuple[str, str]]:
    for text in given or []:
        if "=" not in text[1:]:
            raise InputError(f"{option} takes KEY=VALUE, as in {option} portfolio.top=20; got '{text}'.")
    return [(key.strip(), value) for key, _, value in (text.partition("=") for text in given or [])]


def _run_arguments(
    data: Data = None, changes: Set = None, jobs: Jobs = None, no_cache: NoCache = False
) -> dict[str, Any]:
    from backtester.changes import parse_value

    settings = {key: parse_value(value) for key, value in pairs("--set", changes)}
    return {"data": data, "settings": settings, "jobs": jobs, "cache": not no_cache}


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `_run_arguments`, which reach its `**arguments` as the API's keywords."""
    *own, _ = signature(command).parameters.values()
    shared = signature(_run_arguments).parameters

    @wraps(command)
    def with_options(**given: Any) -> None:
        arguments = _run_arguments(**{name: given.pop(name) for name in shared})
        command(**given, **arguments)

    vars(with_options)["__signature__"] = Signature([*own, *shared.values()])  # from which typer reads the options
    return with_options


def produce(kind: str, source: str, out: Path | None, work: Callable[[], Any]) -> None:
    """Check the folder first, so that a refusal comes before the work; then save and show the result."""
    folder = out or default_folder(kind, source)
    require_writable(folder.expanduser(), kind)
    result = work()
    saved = result.save(folder)
    if not out:
        claim(saved, source)
    print(f"{result!r}\n\nWrote {saved / 'report.html' if (saved / 'report.html').exists() else saved}")
