"""Changes to settings as users type them: values as text, under dotted keys."""

import re
import tomllib
from collections.abc import Mapping
from typing import Any

NONE, UNSAVED = "$none", "$unsaved"  # in a saved config, the keys of tables that stand for no value
_KEY_PART = re.compile(r"""(?:"([^"]*)"|'([^']*)'|([^.]*))(?:\.(.*))?""", re.DOTALL)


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
