"""The command that opens the hold-out."""

from typing import Any

import backtester
from backtester.cli.destination import unused_folder
from backtester.cli.options import Config, Out, produce, with_run_options


@with_run_options
def reveal(config: Config, out: Out = None, **arguments: Any) -> None:
    """Run the years that holdout seals, beside the earlier ones."""
    out = out or unused_folder("reveal", config)  # the first is the only clean one, and is never replaced
    produce("reveal", config, out, lambda: backtester.reveal(config, **arguments))
