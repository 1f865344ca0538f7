"""The command line: a thin skin on the Python API, which each command imports only when it runs."""

import gc
import io
import os
import sys
from collections.abc import Sequence

import typer

from backtester.cli import backtests, cache, check, fetch, import_data, log, markets, new, picks, rerun, reveal, signal
from backtester.errors import InputError

app = typer.Typer(
    help="Walk-forward stock-picking backtests on point-in-time data. Try: backtester run demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    backtests.run,
    signal.signal,
    backtests.sweep,
    backtests.audit,
    reveal.reveal,
    picks.picks,
    backtests.compare,
    rerun.rerun,
    new.new,
    markets.regimes,
    markets.comovement,
    check.check,
):
    app.command()(command)
app.command("import")(import_data.import_data)
app.add_typer(fetch.app, name="fetch")
app.add_typer(log.app, name="log")
app.add_typer(cache.app, name="cache")


def _message(error: Exception) -> str:
    if isinstance(error, InputError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer --jobs, a shorter period or fewer tickers."
    cause = str(error).partition("\n")[0]
    return f"backtester did not expect this {type(error).__name__}: {cause}. BACKTESTER_DEBUG=1 shows where it arose."


def main(arguments: Sequence[str] | None = None) -> None:
    gc.set_threshold(50_000)  # at the default, collecting takes a fifth of the time spent importing
    os.environ.setdefault("ARCH_DISABLE_NUMBA", "1")  # arch ships compiled, yet spends 0.2 s importing numba
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # for names that the terminal cannot show
    try:
        app(arguments, prog_name="backtester")
    except Exception as error:
        if os.environ.get("BACKTESTER_DEBUG"):
            raise
        print(f"Error: {_message(error)}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # and a third of a second on the way out
