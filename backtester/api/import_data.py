"""A vendor's files, saved as a checked dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from backtester.data.checks.run_faults import run_faults
from backtester.data.dataset import Dataset
from backtester.data.folders import find_tables, read_description
from backtester.errors import InputError
from backtester.output.folders import require_writable
from backtester.sources.importing import KINDS, Imported, Options
from backtester.sources.importing.files import table_files
from backtester.tables.reader import Source


@dataclass(frozen=True, repr=False)
class Import:
    """What `import_data` wrote."""

    dataset: Dataset
    folder: Path
    assumed: list[str]
    faults: list[str]  # each of them stops a backtest

    def __repr__(self) -> str:
        lines = [f"Wrote {self.folder}. {self.dataset.summary}"]
        for heading, items in (("Assumed", self.assumed), ("Faults, which stop a run", self.faults)):
            if items:
                lines += ["", heading, *(f"  {item}" for item in items)]
        return "\n".join([*lines, "", f"For coverage and blemishes: backtester check {self.folder}"])


def import_data(
    kind: str,
    paths: str | Path | Sequence[str | Path],
    out: str | Path,
    *,
    onto: str | Path | None = None,
    without_dividends: bool = False,
) -> Import:
    """Read a vendor's files and save them as a dataset in `out`. Bad input raises `InputError` and writes nothing.

    kind: "folder", "wrds", "sharadar" or "simfin"; docs/importing.md says what each takes.
    paths: files or folders, which may be zipped or gzipped.
    onto: a prices table or a dataset's folder, which gives the tables that the vendor's files lack.
    without_dividends: lets closes that leave dividends out stand for total returns.
    """
    if kind not in KINDS:
        raise InputError(f"'{kind}' is no kind of import. Choose one of {', '.join(KINDS)}.")
    folder = Path(out).expanduser()
    require_writable(folder, "dataset")
    given = [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | Path) else paths)]
    own, description = _own_tables(onto)
    with table_files(given) as files:
        importer = import_module(f"backtester.sources.importing.{kind}")
        imported: Imported = importer.read(files, Options(without_dividends))
    if "prices" not in own and "prices" not in imported.frames:
        raise InputError("These files hold no prices. Add the vendor's, or name your prices or dataset with --onto.")
    if "prices" in own and "prices" in imported.frames:
        raise InputError(f"Both these files and {onto} hold prices. Leave out the vendor's prices, or --onto.")
    if replaced := [name for name in imported.frames if name in own]:
        if Path(onto or "").expanduser().resolve() == folder.resolve():
            raise InputError(f"{folder} has {replaced[0]} already, which would be lost. Use another --out.")
        imported.assumed.append(f"These files' {' and '.join(replaced)} stand in place of those in {onto}.")
    description |= {"split_adjusted": True} if imported.split_adjusted else {}
    dataset = Dataset.from_sources(own | imported.frames, **{"name": folder.resolve().name} | description)
    faults = list(run_faults(dataset))
    return Import(dataset, dataset.save(folder), imported.assumed, faults)


def _own_tables(onto: str | Path | None) -> tuple[dict[str, Source], dict[str, object]]:
    if onto is None:
        return {}, {}
    if (path := Path(onto).expanduser()).is_dir():
        return dict(find_tables(path)), read_description(path)
    return {"prices": path}, {}
