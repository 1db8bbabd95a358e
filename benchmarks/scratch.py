"""What the timings share: a clock, and a home in which no photo has been seen."""

import os
import tempfile
import time
from contextlib import contextmanager
from unittest import mock

from kvqa.home import home


def timed(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


@contextmanager
def empty_caches(kept=None):
    """Converted models are shared with the real home; nothing else is. The home is the folder `kept`, if given."""
    models = home() / "models"
    models.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary, mock.patch.dict(os.environ, KVQA_HOME=str(kept or temporary)):
        (home() / "models").symlink_to(models)
        yield home()
