"""What every result with a report can do."""

import html
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from backtester.output import save_files
from backtester.record import Record

SIMULATED_NOTICE = "Every file here comes from a simulated market, and says nothing of real ones.\n"


class Reported:
    kind: ClassVar[str]
    figures: Record

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """`figures`, as `metrics.json` has them."""
        return self.figures.dump()

    def report(self) -> str:
        """The report: one HTML page that needs no network."""
        raise NotImplementedError

    @property
    def simulated(self) -> bool:
        """Whether it comes from a simulated market."""
        raise NotImplementedError

    def files(self) -> dict[str, Any]:
        """By name, what this kind saves beside the report and `metrics.json`."""
        raise NotImplementedError

    def save(self, folder: str | Path) -> Path:
        """Write the report and the tables. Only an earlier output of the same kind is ever replaced."""
        files = {"report.html": self.report(), "metrics.json": self.metrics, **self.files()}
        return save_files(folder, files | simulated_notice(self.simulated), self.kind)

    def _repr_html_(self) -> str:
        # Without a base, a link to a section would load the notebook itself into the frame.
        page = self.report().replace("<head>", '<head><base href="about:srcdoc">', 1)
        return f'<iframe srcdoc="{html.escape(page)}" style="width:100%;height:720px;border:0"></iframe>'


def simulated_notice(simulated: bool) -> dict[str, str]:
    """A CSV has no room for a caption, so the folder says it."""
    return {"SIMULATED.txt": SIMULATED_NOTICE} if simulated else {}
