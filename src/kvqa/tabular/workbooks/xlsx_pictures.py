"""Where the pictures of an .xlsx workbook are: placed in cells, or floating over them."""

from collections.abc import Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element

from kvqa.tabular.workbooks.parts import Package, attribute

_UNITS_PER_POINT = 12_700
_DEFAULT_ROW_POINTS = 15.0
_IMAGE_KEY = "_rvRel:LocalImageIdentifier"


def cell_pictures(package: Package) -> dict[str, str]:
    """The part that holds each picture placed in a cell, by the cell's `vm` attribute.

    That leads through five lists: value metadata, rich value blocks, rich values, their relations, and the links.
    """
    metadata, relations = package.xml("xl/metadata.xml"), "xl/richData/richValueRel.xml"
    blocks = metadata.findall("{*}futureMetadata[@name='XLRICHVALUE']//{*}rvb")
    values = package.xml("xl/richData/rdrichvalue.xml")
    structures = package.xml("xl/richData/rdrichvaluestructure.xml")
    ids, links = [attribute(relation, "id") for relation in package.xml(relations)], package.links(relations)
    pictures = {}
    for number, entry in enumerate(metadata.iterfind("{*}valueMetadata/{*}bk/{*}rc"), 1):
        with suppress(LookupError, ValueError):  # other rich values, such as stock quotes, hold no picture
            value = values[int(blocks[int(entry.attrib["v"])].attrib["i"])]
            keys = [key.get("n") for key in structures[int(value.attrib["s"])]]
            pictures[str(number)] = links[ids[int(value.findall("{*}v")[keys.index(_IMAGE_KEY)].text or "")]][1]
    return pictures


def floating_pictures(package: Package, sheet: str, heights: dict[int, float]) -> Iterator[tuple[int, int, str]]:
    """Each picture's row number, column and part. `heights` are the rows' own heights, in points."""
    for kind, drawing in package.links(sheet).values():
        if kind != "drawing":
            continue
        links = package.links(drawing)
        for anchor in package.xml(drawing):
            for image in anchor.iterfind(".//{*}pic//{*}blip"):
                _, part = links.get(attribute(image, "embed"), ("", ""))
                yield _row(anchor, heights), int(anchor.findtext("{*}from/{*}col", "0")), part


def _row(anchor: Element, heights: dict[int, float]) -> int:
    """The row of the picture's top edge; or the next, if it starts low in that row and lies mostly below it."""
    row = int(anchor.findtext("{*}from/{*}row", "-1")) + 1
    offset = int(anchor.findtext("{*}from/{*}rowOff", "0"))
    inside = heights.get(row, _DEFAULT_ROW_POINTS) * _UNITS_PER_POINT - offset
    height = max((int(extent.get("cy", 0)) for extent in anchor.iterfind(".//{*}ext")), default=0)
    below = height - inside if height else int(anchor.findtext("{*}to/{*}rowOff", "0"))
    return row + (inside < offset and inside < below)
