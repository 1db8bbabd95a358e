"""The text that a browser shows of a web page, without its menus."""

import re

from lxml import etree

from kvqa.knowledge.documents.reading.blocks import LOWEST_LEVEL, Block, Piece, Reading, is_like_a_heading, table_blocks

_UNSEEN = frozenset("head script style template noscript nav svg select button iframe del s strike".split())  # noqa: SIM905
_INLINE = frozenset(
    "a abbr b bdi big br cite code dfn em font i img ins kbd label mark q samp small span strong sub sup time tt u var "  # noqa: SIM905
    "wbr".split()
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)} | {"summary": LOWEST_LEVEL}
_HIDING_STYLE = re.compile(r"display: *none|visibility: *hidden")


def read_html(text: str) -> Reading:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, no_network=True)
    root = etree.fromstring(text.encode(), parser) if text.strip() else None
    if root is None:
        return Reading([])
    if root.find("head/meta[@name='generator'][@content='kvqa']") is not None:
        return Reading([], notes=["it is one of kvqa's own reports, which are no knowledge"])
    page = _Page()
    page.read(root)
    return Reading(page.blocks, title=" ".join((root.findtext("head/title") or "").split()))


class _Page:
    """Gathers text until an element starts or ends a block. It does not recurse, since pages nest deeply."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._pieces: list[Piece] = []
        self._line = 1

    def read(self, root: etree._Element) -> None:
        walk = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
        open_blocks = [root]
        for event, element in walk:
            is_block = event in ("start", "end") and element.tag not in _INLINE and not _is_unseen(element)
            if is_block:
                self._end_block(open_blocks[-1])
            if event != "start":
                if is_block:
                    open_blocks.pop()
                if element is not root:
                    self._add(element.tail)
                continue
            self._line = element.sourceline or self._line
            if is_block:
                open_blocks.append(element)
            if _is_unseen(element):
                walk.skip_subtree()
            elif _is_table_of_values(element):
                rows = [row for row in element.iter("tr") if not _is_unseen(row)]
                self.blocks += table_blocks(([*map(_text, row.xpath("td|th"))], row.sourceline) for row in rows)
                walk.skip_subtree()
            else:
                self._add(" " if element.tag == "br" else element.text)

    def _add(self, text: str | None) -> None:
        for number, line in enumerate(text.split("\n") if text else ()):
            self._line += number > 0
            self._pieces.append(Piece(" " * (number > 0) + line, self._line))

    def _end_block(self, element: etree._Element) -> None:
        is_item = element.tag in ("li", "dd") or (element.getparent() is not None and element.getparent().tag == "li")
        block, self._pieces = Block(self._pieces, _HEADINGS.get(element.tag, 0), is_item), []
        if text := block.text:
            is_bold = len(element) == 1 and element[0].tag in ("b", "strong") and not (block.level or is_item)
            is_heading = is_bold and is_like_a_heading(text) and element[0].xpath("normalize-space()") == text
            self.blocks.append(block._replace(level=LOWEST_LEVEL) if is_heading else block)


def _text(cell: etree._Element) -> str:
    page = _Page()
    page.read(cell)
    return " ".join(block.text for block in page.blocks)


def _is_unseen(element: etree._Element) -> bool:
    return element.tag in _UNSEEN or "hidden" in element.attrib or bool(_HIDING_STYLE.search(element.get("style", "")))


def _is_table_of_values(element: etree._Element) -> bool:
    """A table that holds headings or other tables only lays the page out."""
    return element.tag == "table" and next(element.iterdescendants("table", *_HEADINGS), None) is None
