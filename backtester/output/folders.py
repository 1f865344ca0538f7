"""Which folders and files may be replaced, and whether what was saved is still whole."""

import logging
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from backtester.errors import InputError
from backtester.output.manifest import MANIFEST, Manifest
from backtester.output.swap import Swap, locked

TABLE_SUFFIXES = (".parquet", ".csv", ".tsv", ".xlsx")


def require_writable(folder: Path, kind: str) -> None:
    """Refuse a folder that is not ours or takes no files. Call it before long work, so the refusal comes at once."""
    try:
        existing = next(path for path in (folder, *folder.resolve().parents) if path.exists())
        if not existing.is_dir():
            raise InputError(f"{existing} is a file, not a folder. Choose another folder with --out.")
        if folder.exists() and Swap(folder).committed() and not (folder / MANIFEST).exists():
            raise InputError(
                f"{folder} holds files that backtester did not write. Choose a new or empty folder with --out."
            )
        if (held := Manifest.read(folder).kind) not in ("", kind):
            raise InputError(f"{folder} holds backtester's {held} output, which would be lost. Use another --out.")
        tempfile.TemporaryFile(prefix=MANIFEST, dir=existing).close()  # permissions alone do not tell
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Choose another --out.") from None


@contextmanager
def staged_folder(folder: Path, kind: str) -> Iterator[Path]:
    """Yield a scratch folder whose files replace our earlier ones in `folder` if the block succeeds."""
    require_writable(folder, kind)
    swap, is_new = Swap(folder.resolve()), not folder.exists()
    try:
        swap.folder.mkdir(parents=True, exist_ok=True)
        with locked(swap.folder):
            swap.settle()
            try:
                swap.new.mkdir(parents=True)
                yield swap.new
                _commit(swap, kind)
            finally:
                with suppress(OSError):  # readers see a whole folder even so, and the next save tries again
                    swap.settle()
    except OSError as error:
        name = Path(error.filename).name if error.filename else "a file"
        raise InputError(
            f"Cannot write {name} in {folder} ({error.strerror or error}), so what was saved there stands. "
            "Close any program that has it open, or use another --out."
        ) from None
    finally:
        if is_new:
            with suppress(OSError):
                swap.folder.rmdir()  # only goes if it is empty


def _commit(swap: Swap, kind: str) -> None:
    before, after = Manifest.read(swap.folder), Manifest.of(kind, swap.new.iterdir())
    for name, path in users_files(swap.folder).items():
        as_parquet = f"{path.stem.lower()}.parquet" if path.suffix.lower() in TABLE_SUFFIXES else None
        if name in after.checksums or as_parquet in after.checksums:  # a dataset cannot hold a table twice
            raise InputError(f"{path} was not written by backtester. Move it, or use another --out.")
    ours = [path for name, path in swap.committed().items() if name in before.checksums]
    _keep_copies([path for path in ours if _is_changed(path, before)], swap.folder)
    after.write(swap.new)
    swap.commit(path.name for path in ours)


def _is_changed(path: Path, manifest: Manifest) -> bool:
    if manifest.checksums[path.name]:
        return manifest.differs(path)
    return path.stat().st_mtime > path.with_name(MANIFEST).stat().st_mtime  # 0.1.0 wrote its manifest last


def _keep_copies(changed: list[Path], folder: Path) -> None:
    """A file that changed after it was saved may hold the user's work."""
    if changed:
        shelf = next(path for n in count(1) if not (path := folder / f"changed-{n}").exists())
        shelf.mkdir()
        for path in changed:
            (shutil.copytree if path.is_dir() else shutil.copyfile)(path, shelf / path.name)
        names = ", ".join(path.name for path in changed)
        logging.getLogger("backtester").warning("Changed since the last save, so kept in %s: %s", shelf, names)


def users_files(folder: Path) -> dict[str, Path]:
    """What the user added to a saved folder, or edited and accepted."""
    ours = Manifest.read(folder).checksums
    return {name: path for name, path in Swap(folder).committed().items() if name not in ours}


def whole_files(folder: Path, remedy: str, needed: Collection[str] | None = None) -> dict[str, Path]:
    """The folder's files as of its last commit. Raises if one of ours, or of those `needed`, is not as saved."""
    manifest, paths = Manifest.read(folder), Swap(folder).committed()
    stems = {path.stem.lower() for path in paths.values()}
    for name, saved in manifest.checksums.items():
        if needed is not None and name not in needed:
            continue
        # Under 0.1.0, which kept no checksums, a user could save a table again in another form.
        if name not in paths and (saved or Path(name).stem not in stems):
            raise InputError(f"{folder / name} was saved with this folder, but is missing. {remedy}")
        if name in paths and manifest.differs(paths[name]):
            raise InputError(f"{folder / name} is not as it was saved: cut, edited or from another save. {remedy}")
    return paths


def accept_changes(folder: Path) -> list[str]:
    """Make the files that were edited or removed since the save the user's own, and return their names."""
    with locked(folder):
        Swap(folder).settle()
        manifest = Manifest.read(folder)
        changed = [n for n in manifest.checksums if not (folder / n).exists() or _is_changed(folder / n, manifest)]
        if changed:
            Manifest.of(manifest.kind, (folder / n for n in manifest.checksums if n not in changed)).write(folder)
        return changed
