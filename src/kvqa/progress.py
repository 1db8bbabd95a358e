"""Progress bars, which like log messages are shown only to a program that asks for them."""

import logging
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

# A log file keeps every update, so it gets one this often, and none from a short job.
_SECONDS_IN_A_FILE = 60


def progress(items: Iterable[Any] | None = None, desc: str = "", **options: Any) -> tqdm:
    """A tqdm bar on standard error, drawn if the `kvqa` logger takes INFO, as it does on the command line."""
    wanted = logging.getLogger("kvqa").isEnabledFor(logging.INFO)
    if wanted and not sys.stderr.isatty():
        options |= dict.fromkeys(("delay", "mininterval", "maxinterval"), _SECONDS_IN_A_FILE)
    return tqdm(items, desc, disable=not wanted, leave=False, **options)
