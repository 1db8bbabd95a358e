"""The cells of .xls workbooks, from Excel 2003 and before. Of the readers, only xlrd gives their number formats."""

import io
from collections.abc import Iterator
from pathlib import Path

import xlrd

from kvqa.tabular import limits
from kvqa.tabular.grid import Span
from kvqa.tabular.workbooks.cell_formats import LOCAL_DATES, displayed
from kvqa.tabular.workbooks.parts import Worksheet

_PICTURE_STARTS = (b"\xff\xd8\xff\xe0", b"\xff\xd8\xff\xe1", b"\x89PNG\r\n")


def xls_sheets(path: Path) -> Iterator[Worksheet]:
    limits.TEXT_BYTES.check(path.stat().st_size, path)
    content = path.read_bytes()
    book = xlrd.open_workbook(file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    codes = LOCAL_DATES | {key: code.format_str for key, code in book.format_map.items() if code.format_str}
    formats = [codes.get(style.format_key, "General") for style in book.xf_list]
    has_pictures = any(start in content for start in _PICTURE_STARTS)
    for source in book.sheets():
        sheet = Worksheet(source.name, hidden=bool(source.visibility))
        sheet.merged = [Span(top + 1, left, bottom, right - 1) for top, bottom, left, right in source.merged_cells]
        sheet.cells = _cells(source, sheet, formats, bool(book.datemode))
        if has_pictures and not sheet.hidden:
            sheet.unread_pictures, has_pictures = 1, False
        yield sheet


def _cells(
    source: xlrd.sheet.Sheet, sheet: Worksheet, formats: list[str], from_1904: bool
) -> Iterator[tuple[int, int, str]]:
    for row in range(source.nrows):
        for column, (kind, value) in enumerate(zip(source.row_types(row), source.row_values(row), strict=True)):
            if kind == xlrd.XL_CELL_TEXT:
                yield row + 1, column, value
            elif kind in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                yield row + 1, column, displayed(value, formats[source.cell_xf_index(row, column)], from_1904)
            elif kind == xlrd.XL_CELL_BOOLEAN:
                yield row + 1, column, "TRUE" if value else "FALSE"
            elif kind == xlrd.XL_CELL_ERROR:
                sheet.errors.append(row + 1)
