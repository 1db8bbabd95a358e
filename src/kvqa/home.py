"""Where kvqa keeps things, and how it writes them."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_data_path

DATA = Path(__file__).parent / "data"


def home() -> Path:
    """The folder of everything that kvqa stores; `KVQA_HOME` moves it."""
    return Path(os.environ.get("KVQA_HOME") or user_data_path("kvqa")).expanduser()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or a new folder, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=path.parent, prefix=".partial-"))
    try:
        yield scratch / path.name
        (scratch / path.name).replace(path)
    finally:
        shutil.rmtree(scratch)
