"""PDFs: each page's text, or for a scan what the text reader makes of it. The size of the type marks the headings."""

import ctypes
import math
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from kvqa.errors import InputError
from kvqa.knowledge.documents.reading.blocks import LOWEST_LEVEL, PAGES, Reading, is_like_a_heading
from kvqa.knowledge.documents.reading.lines import Line, line_blocks
from kvqa.progress import progress

_PDFIUM = threading.Lock()
"""PDFium must not be entered by two threads at once, even for different files."""
_STAMP = 60
"""A page with a picture and fewer characters than this is a scan; a scanner may add a line of its own."""
_SCAN_SIDE = 2200
"""Pixels on the long side, which is about 200 dots an inch."""
_SEARCH_SIDE = 1600
"""Enough to find lines of 8-point type."""
_LARGER = 1.1
"""A heading's type is at least this many times the size of the body's."""
_LONGEST_HEADING = 120
"""Characters. A longer line in large type is a lead paragraph."""
_GAP = 1.25
"""Paragraphs lie further apart than this many times the usual step from line to line."""
_LEAST_PAGES = 3
"""Over fewer pages, a line that repeats is not taken for a running header."""
_PAGE_NUMBER = re.compile(r"(?i)\b(page|p\.) ?\d+|\d+ ?(of|/) ?\d+$|^\W*\d+\W*$|[|–—·] *\d+$|^\d+ *[|–—·]")
# PDFium puts this in place of a hyphen that ends a line, and of the line break after it.
_HYPHENATION = "\ufffe"


class _Printed(NamedTuple):
    text: str
    depth: float
    """How far down the page the line starts."""
    end_depth: float
    size: float = 0
    """In points; unknown in a scan."""
    is_bold: bool = False


def read_pdf(path: Path, read_scans: bool) -> Reading:
    pages: list[list[_Printed]] = []
    scans: list[int] = []
    lost: list[int] = []
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(path)) as document:
            PAGES.check(len(document), path)
            for index in progress(range(len(document)), f"Reading {path.name}", unit=" pages", delay=2):
                try:
                    with closing(document[index]) as page:
                        lines = _printed(page)
                        if _is_scan(page, lines):
                            (scans if read_scans else lost).append(index + 1)
                            lines = max(lines, _scanned(page), key=len) if read_scans else lines
                except pdfium.PdfiumError:
                    lines = []
                    lost.append(index + 1)
                pages.append(lines)
    except pdfium.PdfiumError as error:
        cause = "has a password; save a copy without one" if "password" in str(error) else "is damaged, or is no PDF"
        raise InputError(f"{path}: the file {cause}") from error
    remarks = (
        (scans, "were read as scans, so letters may be wrong"),
        (lost, "could not be read" if read_scans else "are scans or damaged, and an upload's scans are not read"),
    )
    notes = [
        f"{len(numbers):,} page(s) {what}, the first being page {numbers[0]}" for numbers, what in remarks if numbers
    ]
    return Reading(list(line_blocks(list(_lines(pages)))), "page", notes=notes)


def _printed(page: pdfium.PdfPage) -> list[_Printed]:
    lines = []
    with closing(page.get_textpage()) as text:
        # PDFium counts UTF-16 units, so a character such as an emoji shifts the later ones.
        content, shift, counted = text.get_text_range(errors="replace"), 0, 0
        for match in re.finditer(r"\S(?:[^\r\n]*\S)?", content):
            ends = []
            for place in (match.start(), match.end() - 1):
                shift += len(content[counted:place].encode("utf-16-le")) // 2 - (place - counted)
                counted = place
                ends.append(_type_at(text, raw.FPDFText_GetCharIndexFromTextIndex(text, place + shift)))
            depths, sizes, bold = zip(*ends, strict=True)
            lines.append(_Printed(_dehyphenated(match[0]), depths[0], depths[1], min(sizes), all(bold)))
    return lines


def _dehyphenated(text: str) -> str:
    """A hyphen at a line's end stays unless it parts lower-case letters, as in a broken word."""
    if _HYPHENATION not in text:
        return text
    return re.sub(f"(?<=[a-z]){_HYPHENATION}(?=[a-z])", "", text).replace(_HYPHENATION, "-")


def _type_at(text: pdfium.PdfTextPage, index: int) -> tuple[float, float, bool]:
    """A character's depth, size and boldness."""
    matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    font = ctypes.create_string_buffer(128)
    raw.FPDFText_GetMatrix(text, index, matrix)
    raw.FPDFText_GetCharOrigin(text, index, x, y)
    raw.FPDFText_GetFontInfo(text, index, font, len(font), None)
    size = raw.FPDFText_GetFontSize(text, index) * math.hypot(matrix.c, matrix.d)
    return -y.value, round(size * 2) / 2, b"bold" in font.value.lower()


def _is_scan(page: pdfium.PdfPage, lines: list[_Printed]) -> bool:
    return sum(len(line.text) for line in lines) < _STAMP and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))


def _scanned(page: pdfium.PdfPage) -> list[_Printed]:
    from kvqa.perception.printed import read_lines

    image = page.render(scale=_SCAN_SIDE / max(page.get_size())).to_pil().convert("RGB")
    lines: list[_Printed] = []
    for line in read_lines(image, side=_SEARCH_SIDE):
        _, top, _, bottom = line.box
        if lines and top < lines[-1].depth < bottom:
            lines[-1] = lines[-1]._replace(text=f"{lines[-1].text} {line.text}")
        else:
            lines.append(_Printed(line.text, (top + bottom) / 2, (top + bottom) / 2))
    return lines


def _lines(pages: list[list[_Printed]]) -> Iterator[Line]:
    """Without page numbers. A running header or footer is kept only where it opens the document."""
    used = Counter[tuple[float, bool]]()
    for line in (line for page in pages for line in page):
        used[line.size, line.is_bold] += len(line.text)
    size, is_bold = max(used, key=used.__getitem__, default=(0, False))
    larger = sorted({each for each, _ in used if each >= _LARGER * size > 0}, reverse=True)
    edges = Counter(key for page in pages for key in {_PAGE_NUMBER.sub("", line.text) for line in page[:1] + page[-1:]})
    for number, page in enumerate(pages, 1):
        steps = [line.depth - last.end_depth for last, line in pairwise(page)]
        falling = sorted(step for step in steps if step > 0) or [0]
        usual = min(falling[len(falling) // 4], 2 * size or math.inf)
        for place, line in enumerate(page):
            level = 0
            if line.size in larger and len(line.text) <= _LONGEST_HEADING:
                level = min(1 + larger.index(line.size), LOWEST_LEVEL)
            elif place in (0, len(page) - 1) and (number, place) != (1, 0) and _is_running(line, edges, len(pages)):
                continue
            elif line.is_bold and not is_bold and is_like_a_heading(line.text):
                level = LOWEST_LEVEL
            yield Line(
                line.text, number, steps[place - 1] > _GAP * usual * _scale(line, size) if place else bool(level), level
            )


def _scale(line: _Printed, body_size: float) -> float:
    """Lines of larger type lie further apart."""
    return max(line.size / body_size, 1) if body_size else 1


def _is_running(line: _Printed, edges: Counter[str], pages: int) -> bool:
    rest = _PAGE_NUMBER.sub("", line.text)
    repeats = edges[rest] >= _LEAST_PAGES and 3 * edges[rest] > pages and not rest.endswith(".")
    return repeats or not any(map(str.isalpha, rest))
