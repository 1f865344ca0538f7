"""The command that shows or empties the cache."""

import typer

from backtester.runtime import cache

app = typer.Typer()


@app.callback(invoke_without_command=True)
def show(command: typer.Context) -> None:
    """Show the cache's folder and size; `cache clear` empties it."""
    if command.invoked_subcommand is None:
        sizes = [size for _, size in cache.entries()]
        print(f"{cache.folder()}: {len(sizes):,} entries, {sum(sizes) / 1e6:.1f} of {cache.limit_bytes() / 1e6:.0f} MB")


@app.command()
def clear() -> None:
    """Remove every entry."""
    cache.trim(0)
    print(f"Cleared {cache.folder()}")
