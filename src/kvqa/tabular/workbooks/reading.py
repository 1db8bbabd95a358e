"""The visible sheets of a workbook, whose kind is told by its content."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from xlrd import XLRDError
from xlrd.compdoc import CompDocError

from kvqa.errors import InputError
from kvqa.tabular import limits
from kvqa.tabular.grid import Grid, Sheet
from kvqa.tabular.notes import rows_are
from kvqa.tabular.text import NoTable
from kvqa.tabular.workbooks.ods import ods_sheets
from kvqa.tabular.workbooks.parts import Package, Worksheet
from kvqa.tabular.workbooks.xls import xls_sheets
from kvqa.tabular.workbooks.xlsx import xlsx_sheets

_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, RuntimeError, SyntaxError, struct.error, XLRDError, CompDocError),
    *(LookupError, ValueError, TypeError, OverflowError, AssertionError),
)
"""What unpacking and parsing raise on a file that breaks its format."""


def read_workbook(path: Path, zipped: bool) -> list[Sheet]:
    """A hidden sheet has no cells, and a note that says so."""
    try:
        return [_sheet(path, sheet) for sheet in (_zipped_sheets if zipped else xls_sheets)(path)]
    except _DAMAGE as error:
        raise InputError(f"{path}: not a readable workbook; it may be damaged or have a password ({error})") from error


def _zipped_sheets(path: Path) -> Iterator[Worksheet]:
    with ZipFile(path) as archive:
        size = sum(part.file_size for part in archive.infolist())
        limits.unpacked(path.stat().st_size, limits.WORKBOOK_BYTES).check(size, path)
        package = Package(archive)
        main = next((part for kind, part in package.links("").values() if kind == "officeDocument"), "")
        if package.find("mimetype") and b".spreadsheet" in archive.read("mimetype"):
            yield from ods_sheets(package, str(path))
        elif main.startswith("xl/") and main.endswith(".xml"):
            yield from xlsx_sheets(package, main)
        else:
            raise NoTable(f"{path}: not an .xlsx or .ods workbook; save a table as .xlsx or CSV")


def _sheet(path: Path, sheet: Worksheet) -> Sheet:
    where = f"{path}: {sheet.name}"
    if sheet.hidden:
        return Sheet(sheet.name, Grid.of_blocks([], where), [f"the hidden sheet {sheet.name!r} was left out"])
    grid, notes = Grid.of_cells(sheet.cells, where), []
    if sheet.errors:
        notes.append(f"{rows_are(sorted(set(sheet.errors)))} short of a cell that shows an error such as #N/A")
    if sheet.unread_pictures:
        notes.append("pictures were not read; save the workbook as .xlsx, with a JPEG or PNG picture in each row")
    return Sheet(sheet.name, grid, notes, sheet.pictures).with_merged(sheet.merged, where)
