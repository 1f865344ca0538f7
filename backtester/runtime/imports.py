"""The files that a module imports, found by reading it, so that imports inside functions count too."""

import ast
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from importlib.util import resolve_name
from pathlib import Path, PurePosixPath


def module_name(file: str) -> str:
    """`a/b.py` and `a/b/__init__.py` are both `a.b`."""
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def file_and_class(address: str) -> tuple[str, str]:
    """The parts of `idea.py:Class`. Any other address is all file."""
    file, found, name = address.rpartition(".py:")
    return (f"{file}.py", name) if found else (address, "")


def with_imports(files: dict[str, bytes], folder: Path, tops: Iterable[str]) -> dict[str, bytes]:
    """`files`, and the `.py` files that they import in turn from the modules and packages `tops` in `folder`.

    The keys are paths from `folder`, with forward slashes.
    """
    found, waiting, tops = dict(files), list(files), set(tops)
    while waiting:
        file = waiting.pop()
        package = ".".join(PurePosixPath(file).parent.parts)
        for name in (package, *imported_names(found[file], package)):
            parts = name.split(".")
            for depth in range(1, len(parts) + 1) if parts[0] in tops else ():
                stem = "/".join(parts[:depth])
                other = f"{stem}/__init__.py" if (folder / stem / "__init__.py").is_file() else f"{stem}.py"
                if other not in found:
                    with suppress(OSError):  # the name is a function's, or a bare folder's
                        found[other] = (folder / other).read_bytes()
                        waiting.append(other)
    return dict(sorted(found.items()))


@lru_cache(maxsize=256)
def imported_names(text: bytes, package: str) -> tuple[str, ...]:
    """In full, for a module in `package`. Those after `from` may be functions."""
    names: list[str] = []
    with suppress(SyntaxError, ValueError):  # it is reported if the module is ever imported
        for node in ast.walk(ast.parse(text)):
            match node:
                case ast.Import():
                    names += [alias.name for alias in node.names]
                case ast.ImportFrom():
                    with suppress(ImportError):
                        base = resolve_name("." * node.level + (node.module or ""), package)
                        names += [f"{base}.{alias.name}" for alias in node.names]
                case ast.Call(
                    func=ast.Name(id="import_module" | "__import__") | ast.Attribute(attr="import_module"),
                    args=[ast.Constant(value=str(name)), *_],
                ):
                    names.append(name)
    return tuple(names)
