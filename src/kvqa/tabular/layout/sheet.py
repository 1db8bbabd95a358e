"""From a sheet's cells to its tables, or to numbered records."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.errors import InputError
from kvqa.tabular.grid import Grid, Line, Picture, Sheet
from kvqa.tabular.layout.body import data_rows, repeated_headers, ruled_rows, section_headings
from kvqa.tabular.layout.headers import SAMPLE_ROWS, find_header, is_table
from kvqa.tabular.layout.orientation import names_attributes, turned
from kvqa.tabular.layout.regions import regions
from kvqa.tabular.notes import listed, quoted, rows_are
from kvqa.tabular.table import TEXT, Column, Table

_DITTO = pa.array(['"', "''", "〃", "”", "„", '-"-', "ditto", "Ditto"], TEXT)
_HOLDS_SIGNS = re.compile(r"(?i)\b(units?|uom|symbol|sign|char|character|key|mark|head|relation|tail)\b")
"""In such a column a quote is itself the value, as for inches. Exported triples are read back as they are."""
_PADDED_ROWS = 8
"""This many rows of one length, with nothing past the header, show that a spreadsheet padded them."""
_RECORD_BATCH = 1024
"""How many rows become Python objects at a time."""


def sheet_tables(sheet: Sheet, origin: str, where: str) -> list[Table]:
    """The tables on a sheet that holds anything. The first carries the notes on the rest of the sheet."""
    # A spreadsheet saves every row at one length; in other text, a longer row is more likely a stray separator.
    padded = sheet.lengths is None or np.median(sheet.lengths[sheet.grid.numbers]) == sheet.lengths.max()
    parts = regions(sheet.grid, across=bool(padded))
    largest = max(parts, key=lambda part: (part.sizes[part.sizes > 1].sum(), len(part)))
    tables, lefts, notes = [], [], list(sheet.notes)
    for part in parts:
        if part is largest or is_table(part.lines(0, SAMPLE_ROWS)):
            tables.append(_table(sheet, part, origin, where))
            lefts.append(part.used_columns[0])
        else:
            notes.append(_side_note(part))
    if len(tables) > 1:
        notes.append(f"{len(tables)} tables were found, from rows {listed([table.header_row for table in tables])}")
    if astray := [picture for picture in sheet.pictures if not _place(picture, tables, lefts)]:
        notes.append(f"{len(astray)} picture(s) in no thing's row were not read, the first in row {astray[0].row}")
    tables[0].notes[:0] = notes
    return tables


def sheet_records(sheet: Sheet, where: str) -> Iterator[tuple[int, dict[str, str] | InputError]]:
    """Every row under the header, by casefolded header. Nothing but titles and repeats of the header is left out."""
    header = find_header(sheet.grid)
    body = sheet.grid.part(header.stop, len(sheet.grid))
    body = body.without(repeated_headers(body, sheet.grid.lines(header.start, header.stop)))
    errors = dict(_overlong_rows(sheet, sheet.grid.numbers[header.start : header.stop], body, where))
    keys = {column: name.casefold() for column, name in header.names.items()}
    for start in range(0, len(body), _RECORD_BATCH):
        for number, line in zip(body.numbers[start:], body.lines(start, start + _RECORD_BATCH), strict=False):
            record = dict.fromkeys(keys.values(), "")
            for column in line.keys() & keys.keys():
                if record[keys[column]] not in ("", line[column]):
                    raise InputError(f"{where}: row {number}: two columns are called {keys[column]!r}, and they differ")
                record[keys[column]] = line[column]
            yield int(number), errors.get(number, record)


def _table(sheet: Sheet, grid: Grid, origin: str, where: str) -> Table:
    grid = grid.without(ruled_rows(grid)) or grid
    header = find_header(grid)
    header_rows = grid.numbers[header.start : header.stop]
    body, banners, notes = data_rows(grid, header, sheet.banners)
    if len(header_rows) > 1:
        notes.append(f"{rows_are(header_rows.tolist())} read as one header")
    for _, error in _overlong_rows(sheet, header_rows, body, where):
        raise error
    if (beside := _beside(body, header.names)).any():
        notes.append(_side_note(body.select(beside)))
        body = body.select(~beside)

    if len(header_rows) == 1 and (across := turned(grid, header_rows[0], body)):
        names, body, first = across.line(0), across.part(1, len(across)), across.used_columns[0]
        if first not in names or names_attributes(names[first]):
            names[first] = "name"
        notes.append("the things are in the columns, and are cited by the row of their names")
        return Table(origin, _columns(body, names, notes), np.full(len(body), first), 0, notes)

    headings = section_headings(body, banners) if len(header.names) > 1 else []
    titles, heading_rows = body.first_cells.take(pa.array(headings, pa.int32())), body.numbers[headings]
    body = body.without(headings)
    columns = _columns(body, header.names, notes)
    if headings:
        sections = np.searchsorted(heading_rows, body.numbers) - 1
        columns.append(Column.of("section", titles.take(pa.array(sections, mask=sections < 0))))
        notes.append(f"{rows_are(heading_rows.tolist())} read as headings, which give the column 'section'")
    return Table(origin, columns, body.numbers, int(header_rows[-1]), notes)


def _overlong_rows(sheet: Sheet, header_rows: np.ndarray, body: Grid, where: str) -> Iterator[tuple[int, InputError]]:
    """The rows of a text file that have more cells than its header."""
    if sheet.lengths is None:
        return
    width, lengths = sheet.lengths[header_rows].max(), sheet.lengths[body.numbers]
    overlong = body.columns[body.starts[1:] - 1] >= width
    # Excel pads sixteen rows at a time, so the rows around a side note are as long as its own.
    padded_to = np.flatnonzero(np.bincount(lengths[~overlong]) >= _PADDED_ROWS)
    for index in np.flatnonzero(overlong & ~np.isin(lengths, padded_to)):
        number = int(body.numbers[index])
        cause = f"{lengths[index]} cells under a header of {width}; put quotes around a value that holds the separator"
        yield number, InputError(f"{where}: row {number}: {cause}")


def _beside(body: Grid, names: Line) -> np.ndarray:
    """Which cells are side notes: those right of the header, in columns that most rows leave empty."""
    outside = body.columns > max(names)
    counts = np.bincount(body.columns[outside])
    return outside & np.isin(body.columns, np.flatnonzero(2 * counts <= len(body))) if len(counts) else outside


def _side_note(cells: Grid) -> str:
    rows = f"row{'s' * (len(cells) > 1)} {listed(cells.numbers.tolist())}"
    return f"text beside the table, under no header, was left out of {rows} ({quoted(cells.line(0).values())})"


def _columns(body: Grid, names: Line, notes: list[str]) -> list[Column]:
    """A ditto mark stands for the cell above it."""
    columns = []
    for place in sorted({*names, *body.used_columns.tolist()}):
        name = names.get(place, "")
        column = Column.of(name, *body.column(place))
        marks = pc.is_in(column.values.dictionary, _DITTO).to_numpy(zero_copy_only=False)
        if marks.any() and not marks[0] and not _HOLDS_SIGNS.search(name):
            codes = column.values.indices.to_numpy()
            above = np.maximum.accumulate(np.where(marks[codes], 0, np.arange(len(codes))))
            column = Column.of(name, column.values.dictionary.take(codes[above]), column.places)
            notes.append(f"ditto marks under {name!r} were read as the cell above")
        columns.append(column)
        pa.default_memory_pool().release_unused()
    return columns


def _place(picture: Picture, tables: list[Table], lefts: list[int]) -> bool:
    """Give a picture to the row that it is in. Of tables side by side, that is the last to start at or next to it."""
    holders = [(table, left) for table, left in zip(tables, lefts, strict=True) if table.header_row]
    holders = [(table, left) for table, left in holders if picture.row in table.rows]
    if not holders:
        return False
    table = next((table for table, left in reversed(holders) if left <= picture.column + 1), holders[0][0])
    table.pictures.setdefault(int(np.searchsorted(table.rows, picture.row)), []).append(picture.content)
    return True
