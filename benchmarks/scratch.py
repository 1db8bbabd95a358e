"""A home in which no photo has been seen."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from kvqa.home import home


@contextmanager
def empty_caches():
    """Converted models are shared with the real home; nothing else is."""
    models = home() / "models"
    models.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, KVQA_HOME=folder):
        (Path(folder) / "models").symlink_to(models)
        yield Path(folder)
