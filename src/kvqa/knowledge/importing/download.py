"""Fetching the official ConceptNet dump."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from filelock import FileLock
from tqdm import tqdm

from kvqa.errors import InputError
from kvqa.home import home

URL = "https://s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz"
SHA256 = "accd65fe94038584295574ddc26e1500c1919c8c4532bf771811cafd0948af7e"
_SILENT_SECONDS = 60
"""How long the server may send nothing. Giving up costs little, since the download resumes."""


@contextmanager
def conceptnet_dump(url: str = URL, sha256: str = SHA256) -> Iterator[Path]:
    """The verified dump, deleted once the block succeeds. A download that broke off is resumed."""
    path = home() / "cache" / "downloads" / "conceptnet-assertions.csv.gz"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        try:
            _fetch(url, path)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = f"HTTP {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else error
            raise InputError(f"{url}: the download failed ({cause}); run the command again to resume") from error
        with path.open("rb") as file:
            actual = hashlib.file_digest(file, "sha256").hexdigest()
        if actual != sha256.lower():
            path.unlink()
            raise InputError(f"{url}: the download's SHA-256 is {actual}, not {sha256}; it was deleted")
        yield path
        path.unlink()


def _fetch(url: str, path: Path) -> None:
    have = path.stat().st_size if path.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=_SILENT_SECONDS) as response:
        if have and response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        have = have if response.status_code == httpx.codes.PARTIAL_CONTENT else 0
        total = have + int(response.headers.get("Content-Length", 0)) or None
        with (
            path.open("ab" if have else "wb") as file,
            tqdm(desc="Downloading ConceptNet", initial=have, total=total, unit="B", unit_scale=True, delay=1) as bar,
        ):
            for chunk in response.iter_raw():
                bar.update(file.write(chunk))
