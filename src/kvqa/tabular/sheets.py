"""Tables as people save them, as a header and numbered rows."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from kvqa.errors import InputError
from kvqa.tabular.delimited import delimited_rows
from kvqa.tabular.text import file_type

log = logging.getLogger(__name__)

JSON_TYPES = (".jsonl", ".ndjson", ".json", ".jsonld")
_WORKBOOK_TYPES = (".xlsx", ".xlsm")
_OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")
_FIRST_HEADERS = ("name", "id", "head", "subject", "entity", "image", "question")
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Sheet:
    """A table of text. Every row is as long as the header, and at least one of its cells is filled."""

    name: str
    """The sheet's name in a workbook; else empty."""
    header: list[str]
    header_row: int
    rows: Iterator[tuple[int, list[str] | InputError]]


def read_sheets(path: Path) -> Iterator[Sheet]:
    """The tables in a delimited text file or a workbook, without their titles and empty rows."""
    if file_type(path) in _OTHER_WORKBOOKS:
        raise InputError(f"{path}: {file_type(path)} workbooks are not read; save it as .xlsx or CSV")
    if file_type(path) in _WORKBOOK_TYPES:
        from kvqa.tabular.workbook import workbook_rows

        grids = workbook_rows(path)
    else:
        grids = iter([("", delimited_rows(path))])
    notes, tables = [], 0
    for name, grid in grids:
        rows = ((number, cells) for number, cells in grid if any(map(str.strip, cells)))
        if not (sample := list(islice(rows, 50))):
            continue
        filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in sample]
        place = _header_place(sample, filled)
        number, header = sample[place]
        if name:
            header = header + [""] * (max(len(cells) for _, cells in sample) - len(header))
        body = _evened(f"{path}: {name}" if name else str(path), header, chain(sample[place + 1 :], rows))
        sheet = Sheet(name, [" ".join(cell.split()) for cell in header], number, body)
        if name and max(filled) == 1:
            notes.append(replace(sheet, rows=iter(list(body))))
        else:
            tables += 1
            yield sheet
    for sheet in notes:
        if tables:
            log.warning("%s: the sheet %r has a single column and was left out", path.name, sheet.name)
        else:
            yield sheet


def _header_place(sample: list[Row], filled: list[int]) -> int:
    """The first row that is not a title. A title fills few cells, or stands apart above a fuller row."""
    widest = max(filled)
    for place, (number, cells) in enumerate(sample[:-1]):
        if filled[place] == widest:
            return place
        next_number = sample[place + 1][0]
        apart = next_number > number + 1 and filled[place + 1] > filled[place]
        narrow = 2 * filled[place] <= widest and (cells[0].strip() or 2 * filled[place] < widest)
        remark = cells[0].startswith("#") or cells[0].rstrip().endswith(":")
        above_header = filled[place + 1] == widest and sample[place + 1][1][0].strip().casefold() in _FIRST_HEADERS
        if not (apart or narrow or remark or above_header):
            return place
    return len(sample) - 1


def _evened(where: str, header: list[str], rows: Iterator[Row]) -> Iterator[tuple[int, list[str] | InputError]]:
    """The rows at the header's length, without repeats of the header."""
    width = len(header)
    for number, cells in rows:
        if len(cells) != width:
            if any(map(str.strip, cells[width:])):
                yield (
                    number,
                    InputError(
                        f"{where}: row {number}: {len(cells)} cells under a header of {width}; "
                        "put quotes around a value that holds the separator"
                    ),
                )
                continue
            cells = cells[:width] + [""] * (width - len(cells))
        if cells != header:
            yield number, cells
