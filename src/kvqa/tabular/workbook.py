"""The rows of Excel workbooks."""

import logging
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from html import unescape
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from openpyxl import load_workbook
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from kvqa.errors import InputError
from kvqa.tabular.cell_formats import displayed

log = logging.getLogger(__name__)

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCOMPUTED = re.compile(rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^>]*>([^<]+)</f>(?:<v ?/>|<v></v>)?</c>')


def workbook_rows(path: Path) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
    """Each visible sheet's name and its numbered rows, as displayed."""
    with _refusing(path), warnings.catch_warnings(action="ignore"):
        workbook = load_workbook(path, read_only=True, data_only=True, keep_links=False)
    with closing(workbook):
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                yield sheet.title, _rows(path, sheet)
            else:
                log.warning("%s: the hidden sheet %r was left out", path.name, sheet.title)


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, SyntaxError, LookupError, ValueError, TypeError, OSError) as error:
        raise InputError(f"{path}: not a readable workbook; it may be damaged or have a password ({error})") from error


def _rows(path: Path, sheet: Any) -> Iterator[tuple[int, list[str]]]:
    """A cell merged downwards counts in each of its rows. A formula that was never computed stays as its text."""
    with _refusing(path):
        # In streaming mode openpyxl reports neither, so they are looked up in the sheet's XML.
        with sheet._get_source() as source:
            xml = source.read()
        merged: dict[int, list[tuple[int, int]]] = {}
        for span in _MERGED.findall(xml):
            left, top, right, bottom = range_boundaries(span.decode())
            if left == right:
                merged.setdefault(top, []).append((left - 1, bottom))
        formulas = {coordinate_to_tuple(at.decode()): unescape(text.decode()) for at, text in _UNCOMPUTED.findall(xml)}
        del xml

        sheet.reset_dimensions()
        carried: dict[int, tuple[str, int]] = {}
        for number, row in enumerate(sheet.iter_rows(), 1):
            cells = [displayed(cell.value, cell.number_format) for cell in row]
            if formulas:
                cells = [f"={formulas[number, at]}" if (number, at) in formulas else c for at, c in enumerate(cells, 1)]
            for column, bottom in merged.get(number, ()):
                carried[column] = ("".join(cells[column : column + 1]), bottom)
            for column, (text, bottom) in carried.items():
                if number <= bottom:
                    cells += [""] * (column + 1 - len(cells))
                    cells[column] = text
            yield number, cells
