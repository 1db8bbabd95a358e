"""Standard output and standard error, as the commands use them."""

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def allow_any_text() -> None:
    """Write redirected output as UTF-8. Windows would use its code page, which cannot spell "Łódź"."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


class _AboveProgressBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(self.format(record), sys.stderr)


@contextmanager
def showing_messages() -> Iterator[None]:
    """Show the library's log messages and progress bars on standard error."""
    logger, handler = logging.getLogger("kvqa"), _AboveProgressBars()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
