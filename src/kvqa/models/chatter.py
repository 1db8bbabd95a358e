"""Keeping the notices and progress bars of Hugging Face's libraries off the user's screen."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def quiet_hub() -> Iterator[None]:
    """No telemetry, notices or bars."""
    from huggingface_hub import constants, utils

    constants.HF_HUB_DISABLE_TELEMETRY = True
    with _errors_only("huggingface_hub"), ExitStack() as restore:
        # The hub warns when asked to overrule HF_HUB_DISABLE_PROGRESS_BARS.
        if not utils.are_progress_bars_disabled() and constants.HF_HUB_DISABLE_PROGRESS_BARS is None:
            utils.disable_progress_bars()
            restore.callback(utils.enable_progress_bars)
        yield


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """The host program's own settings come back afterwards."""
    from transformers.utils import logging as transformers_logging

    earlier = transformers_logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
    try:
        with _errors_only("transformers"):
            yield
    finally:
        transformers_logging.set_tqdm_hook(earlier)


@contextmanager
def _errors_only(library: str) -> Iterator[None]:
    logger = logging.getLogger(library)
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
