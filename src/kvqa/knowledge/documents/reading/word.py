"""Word documents, with tracked changes as if they were accepted."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import docx
from docx.opc.exceptions import OpcError
from docx.oxml.ns import nsmap, qn
from lxml import etree

from kvqa.errors import InputError
from kvqa.knowledge.documents.reading.blocks import (
    FILE_BYTES,
    LOWEST_LEVEL,
    MARKUP_BYTES,
    Block,
    Piece,
    Reading,
    is_like_a_heading,
    table_blocks,
)
from kvqa.tabular import limits

_DAMAGE = (BadZipFile, OpcError, etree.LxmlError, KeyError, ValueError, EOFError, zlib.error, RuntimeError)
_NAMESPACES = {"w": nsmap["w"], "mc": "http://schemas.openxmlformats.org/markup-compatibility/2006"}
_ON = "[not(@w:val='0' or @w:val='false')]"
_CHARACTERS = {qn("w:tab"): " ", qn("w:br"): " ", qn("w:cr"): " ", qn("w:noBreakHyphen"): "-"}
_PAGE_MARK = qn("w:lastRenderedPageBreak")
_BODY_TEXT = 9
"""The outline level that Word gives to what is no heading."""


def _xpath(path: str) -> etree.XPath:
    return etree.XPath(path, namespaces=_NAMESPACES)


# A text box is saved twice, the second time for older programs.
_PARTS = _xpath("(.//w:p | .//w:tbl)[not(ancestor::w:tbl or ancestor::mc:Fallback)]")
_RUNS = _xpath(
    "(w:r | *[not(self::w:r or self::w:del or self::w:moveFrom)]//w:r)"
    f"[not(w:rPr/w:vanish{_ON} or w:rPr/w:strike{_ON})]"
)
_IS_BOLD = _xpath(f"boolean(w:r[w:t]) and not(w:r[normalize-space(w:t)][not(w:rPr/w:b{_ON})])")
_STYLE, _OUTLINE = _xpath("string(w:pPr/w:pStyle/@w:val)"), _xpath("string(w:pPr/w:outlineLvl/@w:val)")
_IS_LISTED = _xpath("boolean(w:pPr/w:numPr) or starts-with(w:pPr/w:pStyle/@w:val, 'List')")
_STYLE_NAME, _CELLS = _xpath("string(w:name/@w:val)"), _xpath("w:tc | w:sdt/w:sdtContent/w:tc")


def read_word(path: Path) -> Reading:
    """Places are the pages that Word last showed. A file that records none is cited by paragraph."""
    try:
        with ZipFile(path) as archive:
            parts = archive.infolist()
        most = limits.unpacked(path.stat().st_size, FILE_BYTES).most
        limits.Limit(most, "unpacks to more than the limit of {mb} MB for its size").check(
            sum(part.file_size for part in parts), path
        )
        MARKUP_BYTES.check(sum(part.file_size for part in parts if part.filename.endswith(".xml")), path)
        document = docx.Document(str(path))
        levels = {style.get(qn("w:styleId")): _level(style) for style in document.styles.element.iter(qn("w:style"))}
        body = _Body(document.element.body, levels)
        return Reading(list(body.blocks()), "page" if body.has_pages else "paragraph")
    except _DAMAGE as error:
        raise InputError(f"{path}: not a readable Word document; it may be damaged or have a password") from error


def _level(element: etree._Element) -> int:
    """Of a style or a paragraph. Built-in styles keep their English names in the file, whatever Word's language."""
    name, outline = _STYLE_NAME(element).lower(), _OUTLINE(element)
    if heading := re.fullmatch(r"heading (\d)", name):
        return 1 + int(heading[1])
    return 2 + int(outline) if outline.isdigit() and int(outline) < _BODY_TEXT else int(name == "title")


class _Body:
    def __init__(self, element: etree._Element, levels: dict[str, int]) -> None:
        self._element, self._levels = element, levels
        self.has_pages = next(element.iter(_PAGE_MARK), None) is not None
        self._page, self._paragraph = 1, 0

    def blocks(self) -> Iterator[Block]:
        for part in _PARTS(self._element):
            if part.tag == qn("w:tbl"):
                yield from table_blocks(map(self._row, part.findall(qn("w:tr"))))
                continue
            block = Block(self._pieces(part), _level(part) or self._levels.get(_STYLE(part), 0), _IS_LISTED(part))
            is_heading = not block.level and _IS_BOLD(part) and is_like_a_heading(block.text)
            self._paragraph += bool(block.text)
            yield block._replace(level=LOWEST_LEVEL) if is_heading else block

    def _row(self, row: etree._Element) -> tuple[list[str], int]:
        """Word marks a page break in every cell that crosses it."""
        first, cells, last = self._page, [], self._page
        for cell in _CELLS(row):
            self._page = first
            cells.append(" ".join(Block(self._pieces(part)).text for part in cell.iter(qn("w:p"))))
            last = max(last, self._page)
        self._page, self._paragraph = last, self._paragraph + 1
        return cells, last if self.has_pages else self._paragraph

    def _pieces(self, paragraph: etree._Element) -> list[Piece]:
        pieces = []
        for part in (part for run in _RUNS(paragraph) for part in run):
            self._page += part.tag == _PAGE_MARK
            text = part.text or "" if part.tag == qn("w:t") else _CHARACTERS.get(part.tag, "")
            pieces.append(Piece(text, self._page if self.has_pages else self._paragraph + 1))
        return pieces
