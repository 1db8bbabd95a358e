"""What every reader of documents gives: headings and paragraphs, with the line or page of each piece."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kvqa.tabular.limits import MB, Limit

FILE_BYTES = Limit(1000 * MB, "is over the limit of {mb} MB for a document; split it")
"""Room for a scanned book. A PDF is read a page at a time."""
MARKUP_BYTES = Limit(50 * MB, "holds more than the limit of {mb} MB of text and markup for a document; split it")
"""A parsed document takes up to forty times its size in memory."""
PAGES = Limit(20_000, "has more than the limit of {most:,} pages; split it")
"""As much text as `MARKUP_BYTES` allows."""

LOWEST_LEVEL = 9
"""Of a heading that shows no rank, such as a line in bold."""
_LONGEST_HEADING = 10
"""Words, for a line that nothing but its shape marks as a heading."""
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\xad\u200b\ufeff\ufffe\uffff\ud800-\udfff]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")


class Piece(NamedTuple):
    """Text that stands on one line or page. Pieces are joined as they are, so they keep their spaces."""

    text: str
    place: int


class Block(NamedTuple):
    pieces: Sequence[Piece]
    level: int = 0
    """1 for the highest heading, and 0 for a paragraph."""
    is_item: bool = False
    """Whether it is an item of a list, and so goes with what is before it."""

    @property
    def text(self) -> str:
        return " ".join("".join(piece.text for piece in self.pieces).split())


@dataclass
class Reading:
    blocks: list[Block]
    unit: str = ""
    """What the places count: `page` or `paragraph`, or nothing for lines."""
    title: str = ""
    """As the file declares it apart from its text."""
    notes: list[str] = field(default_factory=list)


def cleaned(text: str) -> str:
    """Without characters that a reader does not see, and with ligatures as their letters."""
    text = _INVISIBLE.sub("", text)
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text))


def is_like_a_heading(text: str) -> bool:
    """Whether a line is short, starts as a title does, and ends unlike a sentence or a `label: value` pair."""
    text = text.strip()
    return (
        len(text.split()) <= _LONGEST_HEADING
        and text[:1].isalnum()
        and not text[0].islower()
        and text[-1] not in ".,;!"
        and any(map(str.isalpha, text))
        and not re.search(r": .*\d", text)
    )


def table_blocks(rows: Iterable[tuple[Sequence[str], int]]) -> Iterator[Block]:
    """A table, from each row's cells and place. A row reads `Kettle: 2 l`, or `Kettle; Size: 2 l; Colour: red`."""
    headers: Sequence[str] = ()
    for written, place in rows:
        cells = [" ".join(cell.split()) for cell in written]
        if len(cells) > 2 and len(cells) == len(headers):
            pairs = [
                f"{header}: {cell}" if header else cell for header, cell in zip(headers, cells, strict=True) if cell
            ]
            text = "; ".join([cells[0], *pairs[1:]] if cells[0] else pairs)
        else:
            text = (": " if len(cells) == 2 else "; ").join(cell.rstrip(":") for cell in cells if cell)
            headers = cells if len(cells) > len(headers) else headers
        yield Block([Piece(text, place)])
