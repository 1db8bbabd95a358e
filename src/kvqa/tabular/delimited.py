"""The rows of CSV and TSV files."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Final

from kvqa.errors import InputError
from kvqa.tabular.text import file_type, open_text

csv.field_size_limit(2**31 - 1)
_QUOTED_WORDS = re.compile(r'(^|\t)"[^"\t]+"(?!")[^\t]*[^\s"]')
_QUOTED_CELL = re.compile(r'((?:^|[,;\t|]) *)"(?:[^"]|"")*+"(?=[,;\t|\r\n]|$)', re.MULTILINE)


def delimited_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row's number, as a spreadsheet shows it, and its cells."""
    file = open_text(path)
    sample = list(islice(file, 200))
    file.seek(0)
    if sample and (declared := re.fullmatch(r'"?sep=(.)"?\s*', sample[0])):
        file.readline()
        delimiter = declared[1]
    else:
        delimiter = max("\t,;|" if file_type(path) == ".tsv" else ",\t;|", key=lambda mark: _fit(sample, mark))
    # Programs that write plain TSV quote nothing, which shows in a cell like: "Weird Al" Yankovic
    plain = delimiter == "\t" and any(_QUOTED_WORDS.search(line) for line in sample)
    quoting: Final = csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL
    reader = csv.reader(file, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        raise InputError(
            f'{path}: row {number + 1}: unclosed quote (a cell that opens with " must end with one, '
            'and a quote inside it is written "")'
        ) from error


def _fit(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How well a delimiter explains the lines: by how few rows stray from one width, then by that width."""
    unquoted = _QUOTED_CELL.sub(r"\1x", "".join(lines)).splitlines()
    rows = [row for row in csv.reader(unquoted, delimiter=delimiter, skipinitialspace=True) if row]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # A header has a cell for every column, so rows that are short of cells still agree with it.
    first = next((len(row) for row in rows if len(row) > 1), 0)
    if first and first == max(widths):
        return widths.total() - len(rows), first
    return max(((count - len(rows), width) for width, count in widths.items()), default=(-len(lines), 0))
