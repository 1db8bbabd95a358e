"""What the readers of every kind of workbook share."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from kvqa.tabular.grid import Picture, Span

_PHOTO_TYPES = (".jpg", ".jpeg", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp")


@dataclass
class Worksheet:
    """A sheet that is being read. Going through `cells` fills the fields after it."""

    name: str
    hidden: bool
    cells: Iterator[tuple[int, int, str]] = field(default_factory=lambda: iter(()))
    """Each filled cell's row number, column and text."""
    merged: list[Span] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    errors: list[int] = field(default_factory=list)
    """The rows with a cell such as #N/A, which is left empty."""
    unread_pictures: int = 0


class Package:
    """The zip file of an .xlsx or .ods workbook."""

    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self._names = {name.casefold(): name for name in archive.namelist()}
        self._pictures: dict[str, bytes] = {}

    def find(self, part: str) -> str | None:
        """A part's name in the zip file. Programs differ in its letter case."""
        return self._names.get(part.casefold())

    def xml(self, part: str) -> Element:
        """A small part; one that is absent is empty."""
        return fromstring(self.archive.read(name)) if (name := self.find(part)) else Element("absent")

    def links(self, part: str) -> dict[str, tuple[str, str]]:
        """By their ids, the kind and the name of the parts that one refers to."""
        folder, name = posixpath.split(part)
        return {
            link.attrib["Id"]: (
                posixpath.basename(link.attrib["Type"]),
                posixpath.normpath(posixpath.join("/", folder, unquote(link.attrib["Target"]))).lstrip("/"),
            )
            for link in self.xml(posixpath.join(folder, "_rels", f"{name}.rels"))
        }

    def place_picture(self, sheet: Worksheet, row: int, column: int, part: str) -> None:
        name = self.find(part)
        if not (name and name.lower().endswith(_PHOTO_TYPES)):
            sheet.unread_pictures += 1
            return
        if name not in self._pictures:
            self._pictures[name] = self.archive.read(name)
        sheet.pictures.append(Picture(row, column, self._pictures[name]))


def attribute(element: Element, name: str) -> str:
    """An attribute in any namespace, since the strict and the transitional standard differ in theirs."""
    return next((value for key, value in element.items() if key.rpartition("}")[2] == name), "")
