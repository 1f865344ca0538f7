"""Finding a download's tables in folders and archives."""

import gzip
import io
import zipfile

import pytest

from backtester.errors import InputError
from backtester.sources.importing import files


def zipped(contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tables(path):
    with files.table_files([path]) as found:
        return {file.name: file.read_text() for file in found}


def test_a_zipped_folder_gives_the_folders_tables(tmp_path):
    contents = {"a.csv": b"1", "b.csv.gz": gzip.compress(b"2"), "c.zip": zipped({"../c.csv": "3"})}
    contents |= dict.fromkeys(["._a.csv", "~$a.xlsx", "notes.pdf"], b"no table")
    (folder := tmp_path / "download").mkdir()
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    (archive := tmp_path / "download.zip").write_bytes(zipped(contents))
    assert tables(archive) == tables(folder) == {"a.csv": "1", "b.csv": "2", "c.csv": "3"}


@pytest.mark.parametrize(
    ("limits", "inner", "said"),
    [
        ({}, b"damaged", r"^outer\.zip.inner\.zip cannot be unpacked"),
        ({"MAX_NESTING": 1}, zipped({"a.csv": "1"}), "is an archive within"),
        ({"MAX_FILES": 2}, zipped({"a.csv": "1", "b.csv": "2"}), "the limit is 2"),
        ({"MAX_UNPACKED_BYTES": 1500}, zipped({"a.csv": "1" * 1000}), "The archives hold over"),
    ],
    ids=["damage", "nesting", "files", "bytes"],
)
def test_an_archive_within_another_is_held_to_the_same_limits(tmp_path, monkeypatch, limits, inner, said):
    for name, limit in limits.items():
        monkeypatch.setattr(files, name, limit)
    (archive := tmp_path / "outer.zip").write_bytes(zipped({"inner.zip": inner}))
    with pytest.raises(InputError, match=said):
        tables(archive)
