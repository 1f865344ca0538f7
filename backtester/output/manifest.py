"""The dot-file of a saved folder: the kind of output, then a line for each file of ours, with its checksum."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from backtester.output.trees import files_in

MANIFEST = ".backtester"


@dataclass(frozen=True)
class Manifest:
    kind: str  # empty where the folder has no manifest
    checksums: dict[str, str]  # by file name; empty text where 0.1.0 saved the file

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        text = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else ""
        kind, *lines = text.splitlines() or [""]
        return cls(kind, dict(line.partition("\t")[::2] for line in lines if line))

    @classmethod
    def of(cls, kind: str, paths: Iterable[Path]) -> "Manifest":
        return cls(kind, {path.name: checksum(path) for path in sorted(paths)})

    def write(self, folder: Path) -> None:
        lines = [self.kind, *(f"{name}\t{value}" for name, value in self.checksums.items())]
        partial = folder / f"{MANIFEST}-partial"
        partial.write_text("\n".join(lines) + "\n", encoding="utf-8")
        partial.replace(folder / MANIFEST)

    def differs(self, path: Path) -> bool:
        """Whether the file is known not to be the one that was saved under its name."""
        return bool(saved := self.checksums.get(path.name)) and checksum(path) != saved


def checksum(path: Path) -> str:
    """CRC-32, as the foe is accident. It ignores the line ends of text, which git rewrites between systems."""
    value = 0
    for each in files_in(path):
        with each.open("rb") as file:
            while block := file.read(1 << 18):
                value = zlib.crc32(block if path.suffix == ".parquet" else block.replace(b"\r", b""), value)
    return f"{value:08x}"
