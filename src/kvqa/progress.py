"""Progress bars, which like log messages are shown only to a program that asks for them."""

import logging
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None = None, desc: str = "", **options: Any) -> tqdm:
    """A tqdm bar, drawn if standard error is a terminal and the `kvqa` logger takes INFO, as on the command line."""
    wanted = logging.getLogger("kvqa").isEnabledFor(logging.INFO)
    return tqdm(items, desc, disable=None if wanted else True, leave=False, **options)
