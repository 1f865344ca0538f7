"""The command that opens the hold-out."""

import backtester
from backtester.cli.destination import unused_folder
from backtester.cli.options import Config, Data, Jobs, NoCache, Out, Set, produce, run_arguments


def reveal(
    config: Config,
    data: Data = None,
    out: Out = None,
    changes: Set = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Run the years that holdout seals, beside the earlier ones."""
    arguments = run_arguments(data, changes, jobs, no_cache)
    out = out or unused_folder("reveal", config)  # the first is the only clean one, and is never replaced
    produce("reveal", config, out, lambda: backtester.reveal(config, **arguments))
