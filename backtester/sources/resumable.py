"""Downloading a large file to disk, so that a broken or killed download carries on where it stopped."""

from functools import partial
from math import ceil
from pathlib import Path

from backtester.progress import track
from backtester.sources.web import Client, Failed, PastTheEnd, with_retries

CHUNK_BYTES = 1 << 16


def download(client: Client, url: str, path: Path, description: str) -> None:
    """Complete `path` from `url`. Attempts that get further than any before do not count as failures."""
    while True:
        held = bytes_held(path)
        try:
            return with_retries(partial(_carry_on, client, url, path, description))
        except Failed:
            if bytes_held(path) <= held:
                raise


def bytes_held(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _carry_on(client: Client, url: str, path: Path, description: str) -> None:
    # Asking again for the last byte held keeps the range valid when the file is already whole.
    start = max(bytes_held(path) - 1, 0)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    try:
        with client.stream(url, headers) as reply:
            if reply.status_code != 206:  # the server ignores ranges
                start = 0
            elif not reply.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
                raise PastTheEnd("another part of the file than we asked for")
            length = reply.headers.get("Content-Length", "")
            chunks = ceil(int(length) / CHUNK_BYTES) if length.isdecimal() else None
            with path.open("ab") as file:
                file.truncate(start)
                file.writelines(track(reply.iter_content(CHUNK_BYTES), description, chunks))
    except PastTheEnd:
        path.unlink(missing_ok=True)
        raise
