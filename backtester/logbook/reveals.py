"""How often a project has looked at its sealed years."""

from backtester.config import Config
from backtester.logbook.database import UnusableLog, now, project_or_folder, transaction


def count_reveal(config: Config, simulated: bool) -> tuple[int | None, int | None]:
    """Record a reveal. Gives which of the project's it is, and how many tries ran into its sealed years."""
    if simulated:
        return None, None
    try:
        with transaction(write=True) as log:
            project, sealed = project_or_folder(config.project), str(config.holdout)
            log.execute("INSERT INTO reveals VALUES (?, ?, ?)", (project, now(), sealed))
            (reveals,) = log.execute("SELECT count(*) FROM reveals WHERE project = ?", (project,)).fetchone()
            (saw,) = log.execute(
                "SELECT count(*) FROM tries WHERE project = ? AND end >= ? AND start <= ?",
                (project, sealed, str(config.end or "9999-12-31")),
            ).fetchone()
            return reveals, saw
    except UnusableLog:
        return None, None
