"""The cells of CSV and TSV files."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from statistics import median
from typing import Final

import numpy as np
import pyarrow as pa

from kvqa.errors import InputError
from kvqa.tabular import limits
from kvqa.tabular.grid import Block, Grid, Sheet
from kvqa.tabular.layout.labels import is_header_word
from kvqa.tabular.table import TEXT
from kvqa.tabular.text import NoTable, count_marks, encoding_notes, file_type, open_text

DELIMITED_TYPES = (".csv", ".tsv", ".tab", ".psv")
_SAMPLE_CHARACTERS = 1_000_000
"""How much of the file decides its quoting."""
_SAMPLE_LINES = 200
"""How many lines decide the separator, and whether the file is a table."""
_BATCH_ROWS = 512
"""Few enough rows that they are freed before the garbage collector looks at them."""
_MOST_SEPARATORS = 100_000
"""A line with more is refused before it is split. A spreadsheet pads a row to 16,384 cells at most."""
_PROSE_WORDS = 7
"""Lines of prose have at least this many words, and a header's cells have fewer."""
_EVEN_SHARE = 0.8
"""In a file that is not named as a table, this share of the lines must have one number of cells."""
_QUOTED_WORDS = re.compile(r'(^|\t)"[^"\t]+"(?!")[^\t]*[^\s"]')
_QUOTED_CELL = re.compile(r'((?:^|[,;\t|]) *)"(?:[^"]|"")*+"(?=[,;\t|\r\n]|$)', re.MULTILINE)
_OTHER_FORMATS = {
    "a web page or XML": re.compile(r"(?i)\s*<(\?xml|!doctype|!--|html|head|body|table|meta|div|svg)\b"),
    "an RTF or PostScript document": re.compile(r"\{\\rtf|%!PS"),
    "JSON under another name": re.compile(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:'),
}

csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_LENGTH.most))


def read_delimited(path: Path) -> Sheet:
    with open_text(path) as file:
        sample = file.read(_SAMPLE_CHARACTERS)
        lines = re.findall(r"[^\r\n]+[\r\n]*", sample)
        declared = re.match(r'"?sep=(.)"?\s*[\r\n]', sample)
        marks = "\t,;|" if file_type(path) in (".tsv", ".tab") else ",\t;|"
        delimiter = declared[1] if declared else max(marks, key=lambda mark: _fit(_rows(lines, mark)))
        if kind := _other_kind(sample, _rows(lines, delimiter), delimiter, file_type(path) in DELIMITED_TYPES):
            raise NoTable(f"{path}: not a table but {kind}; save a table as CSV or .xlsx")
        counts = count_marks(file, f"\r\n{delimiter}")
        breaks = max(counts["\n"], counts["\r"])
        limits.ROWS.check(breaks - 1, path)
        limits.CELLS.check(breaks + counts[delimiter], path)
        if declared:
            file.readline()
        quoting: Final = csv.QUOTE_NONE if _quotes_nothing(lines, delimiter) else csv.QUOTE_MINIMAL
        reader = csv.reader(
            _lines(path, file, delimiter), delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True
        )
        lengths = [0]

        def blocks() -> Iterator[Block]:
            yield from _blocks(path, reader, lengths)
            file.close()  # frees the file's bytes before the blocks are joined

        grid = Grid.of_blocks(blocks(), str(path))
        return Sheet("", grid, encoding_notes(file), lengths=np.array(lengths, np.int32))


def _lines(path: Path, file: Iterable[str], delimiter: str) -> Iterator[str]:
    for line in file:
        if len(line) > _MOST_SEPARATORS and line.count(delimiter) > _MOST_SEPARATORS:
            raise InputError(f"{path}: {limits.COLUMNS.cause}")
        yield line


def _blocks(path: Path, reader: Iterator[list[str]], lengths: list[int]) -> Iterator[Block]:
    """The cells, a batch of rows at a time. Each row's length is added to `lengths`."""
    while True:
        batch: list[list[str]] = []
        try:
            batch.extend(islice(reader, _BATCH_ROWS))
        except csv.Error as error:
            cause = 'unclosed quote (a cell that opens with " must end with one, and a quote inside it is written "")'
            if "field limit" in str(error):
                cause = f"{limits.CELL_LENGTH.cause}, or has an {cause}"
            raise InputError(f"{path}: row {len(lengths) + len(batch)}: {cause}") from error
        if not batch:
            return
        sizes = np.fromiter(map(len, batch), int, len(batch))
        rows = np.repeat(np.arange(len(batch)) + len(lengths), sizes)
        columns = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        lengths += sizes.tolist()
        yield pa.array(list(chain.from_iterable(batch)), TEXT), rows, columns


def _rows(lines: list[str], delimiter: str) -> list[list[str]]:
    """The first rows under this delimiter, with each quoted cell as one letter."""
    unquoted = _QUOTED_CELL.sub(r"\1x", "".join(lines[:_SAMPLE_LINES]))
    return [line.split(delimiter) for line in re.split(r"[\r\n]+", unquoted) if line.strip()]


def _fit(rows: list[list[str]]) -> tuple[int, int]:
    """How well a delimiter explains the lines: by how few rows stray from one width, then by that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # A header has a cell for every column, so rows that are short of cells still agree with it.
    first = next((len(row) for row in rows if len(row) > 1), 0)
    if first and first == max(widths):
        return widths.total() - len(rows), first
    return max(((count - len(rows), width) for width, count in widths.items()), default=(-len(rows), 0))


def _quotes_nothing(lines: list[str], delimiter: str) -> bool:
    """Whether quotes are plain characters, which shows in a cell like `"Weird Al" Yankovic`, or in a ditto mark."""
    quoting = [line for line in lines if '"' in line]
    if delimiter == "\t" and any(_QUOTED_WORDS.search(line) for line in quoting):
        return True
    widths = Counter(line.count(delimiter) for line in lines)
    rows = (line.rstrip("\r\n").split(delimiter) for line in quoting)
    return bool(quoting) and all(
        len(row) - 1 == widths.most_common(1)[0][0] > 0 and all(cell == '"' for cell in row if cell.lstrip()[:1] == '"')
        for row in rows
    )


def _other_kind(sample: str, rows: list[list[str]], delimiter: str, named_as_table: bool) -> str:
    """What the text is, if it is not a table."""
    for kind, pattern in _OTHER_FORMATS.items():
        if pattern.match(sample):
            return kind
    if not rows:
        return ""
    width, count = Counter(map(len, rows)).most_common(1)[0]
    header = next(row for row in rows if len(row) == width)
    if (width > 1 and 2 * sum(map(is_header_word, header)) > width) or header[0].strip().casefold() == "name":
        return ""
    like_prose = delimiter in ",;" and all(cell[:1] == " " for row in rows for cell in row[1:] if cell[:1].isalpha())
    if like_prose and not is_header_word(rows[0][0]):
        words = median(len(" ".join(row).split()) for row in rows)
        uneven = width == 1 or count < len(rows) or header[-1].rstrip().endswith((".", "!"))
        if words >= _PROSE_WORDS and uneven:
            return "prose"
    labelled = all(len(cell.split()) < _PROSE_WORDS for cell in header) and header[-1].strip()[-1:] not in (".", "{")
    even = width > 1 and count > 1 and count >= _EVEN_SHARE * len(rows[rows.index(header) :]) and 2 * count > len(rows)
    return "" if named_as_table or (labelled and even and not like_prose) else "text without columns"
