"""An error in users' code, shown with their own lines and none of ours."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backtester.errors import InputError, StrategyError
from backtester.runtime.user_code import is_installed

_LINES_SHOWN = 3


@contextmanager
def blamed_on(failure: str, also_ours: Path) -> Iterator[None]:
    """Turn any exception into a `StrategyError` that opens with `failure`. Lines under `also_ours` are not shown."""
    try:
        yield
    except StrategyError:
        raise
    except (Exception, SystemExit) as error:
        ours = (str(Path(__file__).parents[1]), str(also_ours))
        lines = [
            f'  File "{frame.filename}", line {frame.lineno}, in {frame.name}\n    {frame.line}'
            for frame in traceback.extract_tb(error.__traceback__)
            if not (
                is_installed(frame.filename)
                or frame.filename.startswith(ours)
                or frame.filename.endswith((".pyx", "<string>"))
            )
        ]
        if isinstance(error, SyntaxError) and error.text:
            lines.append(f'  File "{error.filename}", line {error.lineno}\n    {error.text.strip()}')
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise StrategyError("\n".join([f"{failure}: {cause}", *lines[-_LINES_SHOWN:]])) from error
