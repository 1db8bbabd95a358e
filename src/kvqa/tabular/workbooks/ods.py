"""The cells of OpenDocument spreadsheets.

The file holds each cell's displayed text, its merges and its pictures. calamine gives none of the three.
"""

from collections.abc import Iterator
from datetime import datetime
from xml.etree.ElementTree import Element, iterparse

from kvqa.tabular import limits
from kvqa.tabular.grid import Span
from kvqa.tabular.workbooks.cell_formats import displayed_date
from kvqa.tabular.workbooks.parts import Package, Worksheet, attribute

_OFFICE, _TABLE, _TEXT, _STYLE, _DRAW = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text", "style", "drawing")
)
_ERROR_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_Events = Iterator[tuple[str, Element]]


def ods_sheets(package: Package, where: str) -> Iterator[Worksheet]:
    hidden_styles = set()
    with package.archive.open("content.xml") as source:
        events = iterparse(source, ("start", "end"))
        for event, element in events:
            if event == "end" and element.tag == f"{_STYLE}style":
                if element.find(f"{_STYLE}table-properties[@{_TABLE}display='false']") is not None:
                    hidden_styles.add(element.get(f"{_STYLE}name"))
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                element.clear()
            elif event == "start" and element.tag == f"{_TABLE}table" and (name := element.get(f"{_TABLE}name")):
                sheet = Worksheet(name, element.get(f"{_TABLE}style-name") in hidden_styles)
                sheet.cells = _cells(package, events, sheet, where)
                yield sheet


def _cells(package: Package, events: _Events, sheet: Worksheet, where: str) -> Iterator[tuple[int, int, str]]:
    """A run of like rows or cells is stored once, with its count."""
    number, count = 1, 0
    for event, element in events:
        if event == "start":
            continue
        if element.tag == f"{_TABLE}table":
            return
        if element.tag == f"{_TABLE}shapes":  # anchored to the page, so in no row
            sheet.unread_pictures += len(element.findall(f".//{_DRAW}image"))
        elif element.tag == f"{_TABLE}table-row":
            repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
            runs = list(_runs(package, element, sheet, number))
            count += repeats * sum(len(columns) for columns, _ in runs)
            limits.CELLS.check(count, where)
            for columns, text in runs:
                yield from ((row, column, text) for row in range(number, number + repeats) for column in columns)
            number += repeats
            element.clear()


def _runs(package: Package, row: Element, sheet: Worksheet, number: int) -> Iterator[tuple[range, str]]:
    column = 0
    for cell in row:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        down, across = (int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns"))
        if down * across > 1:
            sheet.merged.append(Span(number, column, number + down - 1, column + across - 1))
        for image in cell.iter(f"{_DRAW}image"):
            package.place_picture(sheet, number, column, attribute(image, "href"))
        if cell.get(_ERROR_TYPE) == "error":
            sheet.errors.append(number)
        elif cell.tag == f"{_TABLE}table-cell" and (text := _text(cell)):
            yield range(column, column + repeats), text
        column += repeats


def _text(cell: Element) -> str:
    """Dates are given in ISO order, since the displayed text does not say which number is the day."""
    if day := cell.get(f"{_OFFICE}date-value"):
        return displayed_date(datetime.fromisoformat(day), "General")
    if flag := cell.get(f"{_OFFICE}boolean-value"):
        return flag.upper()
    shown = "\n".join(map(_paragraph, cell.findall(f"{_TEXT}p")))
    if shown.strip("#"):
        return shown
    return cell.get(f"{_OFFICE}value") or cell.get(f"{_OFFICE}string-value") or shown


def _paragraph(element: Element) -> str:
    if element.tag == f"{_TEXT}s":
        return " "
    if element.tag in (f"{_TEXT}tab", f"{_TEXT}line-break"):
        return "\t" if element.tag == f"{_TEXT}tab" else "\n"
    return (element.text or "") + "".join(_paragraph(child) + (child.tail or "") for child in element)
