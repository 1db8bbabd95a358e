"""A document from a file of any supported type."""

from pathlib import Path

from kvqa.errors import InputError
from kvqa.knowledge.documents.document import Document
from kvqa.knowledge.documents.reading.blocks import FILE_BYTES, MARKUP_BYTES, Reading
from kvqa.knowledge.documents.reading.building import build_document
from kvqa.knowledge.documents.reading.lines import line_blocks, text_lines
from kvqa.tabular.text import encoding_notes, file_type, open_text

_MARKDOWN_TYPES = (".md", ".markdown")
_HTML_TYPES = (".html", ".htm", ".xhtml")
DOCUMENT_TYPES = (*_MARKDOWN_TYPES, *_HTML_TYPES, ".pdf", ".docx")
PLAIN_TYPE = ".txt"
"""Such a file is a document unless it has columns."""


def read_document(path: Path, read_scans: bool = True) -> tuple[Document, list[str]]:
    """The document, and notes on what was left out or guessed. What is read of a scan is kept in the disk cache."""
    try:
        reading = _read(path, read_scans)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    document = build_document(path.name, reading)
    if not len(document):
        raise InputError("; ".join([f"{path}: no text was read", *reading.notes]))
    return document, reading.notes


def _read(path: Path, read_scans: bool) -> Reading:
    kind = file_type(path)
    (FILE_BYTES if kind in (".pdf", ".docx") else MARKUP_BYTES).check(path.stat().st_size, path)
    if kind == ".pdf":
        from kvqa.knowledge.documents.reading.pdf import read_pdf

        return read_pdf(path, read_scans)
    if kind == ".docx":
        from kvqa.knowledge.documents.reading.word import read_word

        return read_word(path)
    with open_text(path) as file:
        file.reconfigure(newline=None)
        text, notes = file.read(MARKUP_BYTES.most + 1), encoding_notes(file)
    MARKUP_BYTES.check(len(text), path)
    if kind in _MARKDOWN_TYPES:
        from kvqa.knowledge.documents.reading.markdown import read_markdown

        reading = read_markdown(text)
    elif kind in _HTML_TYPES:
        from kvqa.knowledge.documents.reading.html import read_html

        reading = read_html(text)
    else:
        reading = Reading(list(line_blocks(text_lines(text))))
    reading.notes += notes
    return reading
