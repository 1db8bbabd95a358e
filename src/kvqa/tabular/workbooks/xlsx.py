"""The cells of .xlsx workbooks (ECMA-376).

The sheets and the shared strings are scanned with patterns. An XML parser takes twice as long and openpyxl six
times, and calamine gives no number formats.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from html import unescape
from string import digits
from xml.etree.ElementTree import Element, fromstring

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import column_index_from_string, range_boundaries

from kvqa.tabular import limits
from kvqa.tabular.grid import Span
from kvqa.tabular.workbooks.cell_formats import LOCAL_DATES, displayed, displayed_date
from kvqa.tabular.workbooks.parts import Package, Worksheet, attribute
from kvqa.tabular.workbooks.xlsx_pictures import cell_pictures, floating_pictures

_ROOT = re.compile(r"<(\w+:)?(worksheet|sst)\b")
_ROW = re.compile(r'<row\b(?: r="(\d+)")?([^>]*)>')
_CELL = re.compile(r'<c\b(?: r="([A-Z]+)\d+")?([^>/]*)(?:/>|>(?:<v>([^<]*)</v></c>|(.*?)(?:</c>|\Z)))', re.DOTALL)
"""Its column, its other attributes, and either its bare value or all that it holds."""
_SHARED = re.compile(r"<si\b[^>/]*(?:/>|>(.*?)(?:</si>|\Z))", re.DOTALL)
_PLAIN = re.compile(r"(?:<is>)?<t(?: [^>/]*)?>([^<]*)</t>(?:</is>)?")
_VALUE = re.compile(r"<v(?: [^>/]*)?>([^<]*)<")
_FORMULA = re.compile(r"<f(?: [^>/]*)?>([^<]*)<")
_MERGED = re.compile(r"""<mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_ATTRIBUTE = re.compile(r"""([\w:]+)\s*=\s*["']([^"']*)""")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_PIECE_CHARACTERS = limits.MB
_LONGEST_ELEMENT = 100 * limits.MB
"""XML that goes on this long without the end of a row is broken."""


@dataclass(frozen=True)
class _Workbook:
    package: Package
    strings: list[str]
    formats: dict[str | None, str]
    """The number format of each style."""
    from_1904: bool
    pictures: dict[str, str]
    """The part that holds each picture placed in a cell, by the cell's `vm` attribute."""


def xlsx_sheets(package: Package, main: str) -> Iterator[Worksheet]:
    root, links = package.xml(main), package.links(main)
    parts = dict(links.values())
    workbook = _Workbook(
        package,
        _shared_strings(package, parts["sharedStrings"]) if package.find(parts.get("sharedStrings", "")) else [],
        _formats(package.xml(parts.get("styles", ""))),
        any(element.get("date1904") in ("1", "true") for element in root.iterfind("{*}workbookPr")),
        cell_pictures(package),
    )
    for element in root.iterfind("{*}sheets/{*}sheet"):
        kind, part = links.get(attribute(element, "id"), ("", ""))
        if kind == "worksheet":
            sheet = Worksheet(element.attrib["name"], element.get("state", "visible") != "visible")
            sheet.cells = _cells(workbook, part, sheet)
            yield sheet


def _pieces(package: Package, part: str, element: str) -> Iterator[str]:
    """A large part's XML without its namespace prefix, cut after whole elements of this name."""
    with io.TextIOWrapper(package.archive.open(package.find(part) or part), encoding="utf-8") as file:
        rest = file.read(_PIECE_CHARACTERS)
        if not (root := _ROOT.search(rest)):
            raise ValueError(f"{part} is not a sheet")
        prefix = root[1] or ""

        def bare(xml: str) -> str:
            return xml.replace(f"<{prefix}", "<").replace(f"</{prefix}", "</") if prefix else xml

        while more := file.read(_PIECE_CHARACTERS):
            whole, end, rest = rest.rpartition(f"</{prefix}{element}>")
            yield bare(whole + end)
            rest += more
            if len(rest) > _LONGEST_ELEMENT:
                raise ValueError(f"{part} has a {element} without an end")
        if not rest.rstrip().endswith((f"{root[2]}>", "/>")):
            raise ValueError(f"{part} is cut short")
        yield bare(rest)


def _shared_strings(package: Package, part: str) -> list[str]:
    return [_string(xml) for piece in _pieces(package, part, "si") for xml in _SHARED.findall(piece)]


def _string(xml: str) -> str:
    """Plain or rich text, without its phonetic guide."""
    if plain := _PLAIN.fullmatch(xml):
        return _unescaped(unescape(plain[1]))
    element = fromstring(f"<si>{xml}</si>")
    runs = (run for path in ("t", "r/t", "is/t", "is/r/t") for run in element.iterfind(path))
    return _unescaped("".join(run.text or "" for run in runs))


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    # An emoji is escaped as its two UTF-16 halves.
    return re.sub(r"\r\n?", "\n", text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _formats(styles: Element) -> dict[str | None, str]:
    own = {int(f.attrib["numFmtId"]): f.get("formatCode", "") for f in styles.iterfind("{*}numFmts/{*}numFmt")}
    codes = BUILTIN_FORMATS | LOCAL_DATES | own
    used = [codes.get(int(style.get("numFmtId", 0)), "General") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return {str(index): code for index, code in enumerate(used)}


@lru_cache(maxsize=4096)
def _attributes(xml: str) -> dict[str, str]:
    return dict(_ATTRIBUTE.findall(xml))


def _cells(workbook: _Workbook, part: str, sheet: Worksheet) -> Iterator[tuple[int, int, str]]:
    number, heights, strings = 0, {}, workbook.strings
    for piece in _pieces(workbook.package, part, "row"):
        rows = _ROW.split(piece)
        for stated, row_xml, cells_xml in zip(rows[1::3], rows[2::3], rows[3::3], strict=True):
            row = _attributes(row_xml)
            number, column = int(stated or row.get("r", number + 1)), -1
            if "ht" in row:
                heights[number] = float(row["ht"])
            for letters, cell_xml, value, content in _CELL.findall(cells_xml):
                cell = _attributes(cell_xml)
                letters = letters or cell.get("r", "").rstrip(digits)
                column = column_index_from_string(letters) - 1 if letters else column + 1
                kind = cell.get("t")
                if kind == "s" and value:  # the commonest cell, spared a call
                    yield number, column, strings[int(value)]
                elif kind == "e":
                    _note_error(workbook, sheet, cell, number, column)
                elif value or content:
                    yield number, column, _text(workbook, cell, value, content)
        for left, top, right, bottom in map(range_boundaries, _MERGED.findall(piece)):
            sheet.merged.append(Span(top, left - 1, bottom, right - 1))
    for number, column, picture in floating_pictures(workbook.package, part, heights):
        workbook.package.place_picture(sheet, number, column, picture)


def _note_error(workbook: _Workbook, sheet: Worksheet, cell: dict[str, str], number: int, column: int) -> None:
    """A picture placed in a cell is stored as #VALUE!, for older programs to show."""
    if "vm" in cell:
        workbook.package.place_picture(sheet, number, column, workbook.pictures.get(cell["vm"], ""))
    else:
        sheet.errors.append(number)


def _text(workbook: _Workbook, cell: dict[str, str], value: str, content: str) -> str:
    """What a cell shows. A formula that was never computed stays as its text."""
    kind = cell.get("t", "n")
    if content:
        if "<is" in content:
            return _string(content)
        value = found[1] if (found := _VALUE.search(content)) else ""
        if not value:
            formula = _FORMULA.search(content)
            return f"={unescape(formula[1])}" if formula and kind != "str" else ""
    if kind == "s":
        return workbook.strings[int(value)]
    if kind == "n":
        return displayed(float(value), workbook.formats.get(cell.get("s"), "General"), workbook.from_1904)
    if kind == "b":
        return "TRUE" if value in ("1", "true") else "FALSE"
    if kind == "d" and "-" in value:
        return displayed_date(datetime.fromisoformat(value), workbook.formats.get(cell.get("s"), "General"))
    return _unescaped(unescape(value))
