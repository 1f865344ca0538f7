"""The downloads behind a dataset: a file each, replaced whole, so that a killed run resumes."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from backtester.errors import InputError
from backtester.output import require_writable
from backtester.output.manifest import MANIFEST, Manifest
from backtester.progress import track
from backtester.sources.web import Absent, Blocked, Busy, Failed
from backtester.wording import listed

EXCHANGE_ZONE = "America/New_York"
CLOSE_IS_FINAL = pd.Timedelta(hours=17)
ASK_AGAIN_AFTER = pd.Timedelta(days=90)  # for something finished that a service said it lacks
FAILURES_IN_AN_OUTAGE = 5


def now() -> pd.Timestamp:
    return pd.Timestamp.now("UTC")


def last_close() -> pd.Timestamp:
    """The latest moment at which a weekday's closing prices became final."""
    day = (now().tz_convert(EXCHANGE_ZONE).tz_localize(None) - CLOSE_IS_FINAL).normalize()
    return (pd.offsets.BDay().rollback(day) + CLOSE_IS_FINAL).tz_localize(EXCHANGE_ZONE)


class Download(NamedTuple):
    label: str
    file: str
    fetch: Callable[[], bytes]
    final_from: pd.Timestamp | None = None  # a copy made after this moment never needs renewing
    short: bool = False  # the stored copy lacks something, so it is due however new it is
    question: str = ""  # what we ask for, if that can change: "not there" answers only the same question


@dataclass
class Outcome:
    """What one run got from one service, by label."""

    service: str
    fetched: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # with the reason
    waiting: list[str] = field(default_factory=list)  # not asked, because we had stopped
    stopped: str = ""  # why

    @property
    def unfinished(self) -> list[str]:
        return [*self.failed, *self.waiting]

    def __str__(self) -> str:
        lines = [f"{self.service}: {len(self.fetched)} fetched"]
        if self.absent:
            lines.append(f"  not there: {listed(self.absent)}")
        if self.failed:
            lines.append(f"  failed: {listed([f'{label} [{why}]' for label, why in self.failed.items()])}")
        if self.stopped:
            lines.append(f"  stopped with {len(self.waiting)} to go: {self.stopped}")
        return "\n".join(lines)


class Store:
    """A file's modification time says when it was fetched, and `NAME.absent` when the service lacked it."""

    def __init__(self, out: Path, kind: str, fresh_from: pd.Timestamp) -> None:
        require_writable(out, kind)
        self.folder = out / ".downloads"
        self.fresh_from = fresh_from
        try:
            out.mkdir(parents=True, exist_ok=True)
            if not (out / MANIFEST).exists():
                Manifest(kind, {}).write(out)
            self.folder.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot write in {out}: {error.strerror}. Choose another --out.") from None

    def path(self, file: str) -> Path:
        return self.folder / file

    def read(self, file: str) -> bytes | None:
        return self.path(file).read_bytes() if self.path(file).exists() else None

    def table(self, file: str) -> pd.DataFrame | None:
        try:
            return pd.read_parquet(self.path(file)) if self.path(file).exists() else None
        except (OSError, ValueError):
            raise InputError(f"{self.path(file)} is damaged. Restore it, or delete it to fetch it again.") from None

    def merged(self, file: str, fresh: pd.DataFrame) -> bytes:
        """The file's next content: `fresh`, and whatever the stored table has that it lacks."""
        stored = self.table(file)
        return (fresh if stored is None else fresh.combine_first(stored)).to_parquet()

    def write(self, file: str, content: bytes) -> None:
        path = self.path(file)
        path.parent.mkdir(exist_ok=True)
        partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
        partial.write_bytes(content)
        partial.replace(path)

    def written(self, file: str) -> pd.Timestamp | None:
        path = self.path(file)
        return pd.Timestamp(path.stat().st_mtime, unit="s", tz="UTC") if path.exists() else None

    def is_due(self, download: Download) -> bool:
        final_from = download.final_from
        fetched, absent = self.written(download.file), self.written(f"{download.file}.absent")
        if fetched and not download.short and fetched >= min(self.fresh_from, final_from or self.fresh_from):
            return False
        if absent and self.read(f"{download.file}.absent") != download.question.encode():
            return True
        # Only for what has ended do we believe "not there": for the living it is likelier a hiccup.
        return not (absent and final_from and final_from <= absent and now() - absent < ASK_AGAIN_AFTER)

    def update(self, service: str, downloads: Iterable[Download]) -> Outcome:
        """Fetch what is due. A failure leaves the stored copy as it was, and due."""
        due = {download.file: download for download in downloads if self.is_due(download)}
        outcome, failures = Outcome(service), 0
        for file in track(sorted(due, key=self._age_order), service):
            label = due[file].label
            if outcome.stopped:
                outcome.waiting.append(label)
                continue
            try:
                self.write(file, due[file].fetch())
                outcome.fetched.append(label)
            except Absent:
                self.write(f"{file}.absent", due[file].question.encode())
                outcome.absent.append(label)
            except (Blocked, Busy) as refusal:
                outcome.stopped = str(refusal)
                outcome.waiting.append(label)
            except Failed as failure:
                self.write(f"{file}.failed", b"")
                outcome.failed[label] = str(failure)
            failures = failures + 1 if label in outcome.failed else 0
            if failures == FAILURES_IN_AN_OUTAGE:
                outcome.stopped = f"{failures} failures in a row; the service or your connection is down"
        return outcome

    def _age_order(self, file: str) -> float:
        """When it was last asked for: a few that always fail must not starve the rest."""
        stamps = (self.written(file + suffix) for suffix in ("", ".absent", ".failed"))
        return max((stamp.timestamp() for stamp in stamps if stamp), default=0)
