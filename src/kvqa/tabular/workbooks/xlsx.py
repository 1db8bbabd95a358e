"""The cells of .xlsx workbooks (ECMA-376).

openpyxl reads a fifth as many rows a second and calamine gives no number formats, so the XML is read here.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from string import digits
from xml.etree.ElementTree import Element, iterparse

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import column_index_from_string, range_boundaries

from kvqa.tabular.grid import Span
from kvqa.tabular.workbooks.cell_formats import LOCAL_DATES, displayed, displayed_date
from kvqa.tabular.workbooks.parts import Package, Worksheet, attribute
from kvqa.tabular.workbooks.xlsx_pictures import cell_pictures, floating_pictures

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")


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
        _shared_strings(package, parts.get("sharedStrings", "")),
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


def _shared_strings(package: Package, part: str) -> list[str]:
    strings = []
    if name := package.find(part):
        with package.archive.open(name) as source:
            for _, element in iterparse(source):
                if element.tag.endswith("}si"):
                    strings.append(_string(element))
                    element.clear()
    return strings


def _string(element: Element) -> str:
    """Plain or rich text, without its phonetic guide."""
    if len(element) == 1 and not len(element[0]):
        return _unescaped(element[0].text or "")
    runs = [*element.iterfind("{*}t"), *element.iterfind("{*}r/{*}t")]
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


@cache
def _column(letters: str) -> int:
    return column_index_from_string(letters) - 1


def _cells(workbook: _Workbook, part: str, sheet: Worksheet) -> Iterator[tuple[int, int, str]]:
    number, heights = 0, {}
    with workbook.package.archive.open(workbook.package.find(part) or part) as source:
        for _, element in iterparse(source):
            if element.tag.endswith("}row"):
                number, column = int(element.get("r", number + 1)), -1
                if height := element.get("ht"):
                    heights[number] = float(height)
                for cell in element:
                    place = cell.get("r")
                    column = _column(place.rstrip(digits)) if place else column + 1
                    if len(cell) and (text := _text(workbook, sheet, cell, number, column)):
                        yield number, column, text
                element.clear()
            elif element.tag.endswith("}mergeCell"):
                left, top, right, bottom = range_boundaries(element.attrib["ref"])
                sheet.merged.append(Span(top, left - 1, bottom, right - 1))
    for row, column, picture in floating_pictures(workbook.package, part, heights):
        workbook.package.place_picture(sheet, row, column, picture)


def _text(workbook: _Workbook, sheet: Worksheet, cell: Element, number: int, column: int) -> str:
    """What a cell shows. A formula that was never computed stays as its text."""
    kind, namespace = cell.get("t"), cell.tag[:-1]
    value = cell.findtext(namespace + "v")
    if kind == "inlineStr" and (inline := cell.find(namespace + "is")) is not None:
        return _string(inline)
    if not value:
        formula = cell.findtext(namespace + "f")
        return f"={formula}" if formula and kind != "str" else ""
    if kind == "s":
        return workbook.strings[int(value)]
    if kind is None or kind == "n":
        return displayed(float(value), workbook.formats.get(cell.get("s"), "General"), workbook.from_1904)
    if kind == "b":
        return "TRUE" if value in ("1", "true") else "FALSE"
    if kind == "d" and "-" in value:
        return displayed_date(datetime.fromisoformat(value), workbook.formats.get(cell.get("s"), "General"))
    if kind != "e":
        return _unescaped(value)
    if picture := cell.get("vm"):
        workbook.package.place_picture(sheet, number, column, workbook.pictures.get(picture, ""))
    else:
        sheet.errors.append(number)
    return ""
