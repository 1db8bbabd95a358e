"""The rows under a header that are not data: rules, repeats of the header, footnotes and section headings."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.tabular.grid import Grid, Line
from kvqa.tabular.layout.headers import SAMPLE_ROWS, Header
from kvqa.tabular.layout.labels import is_remark, is_value
from kvqa.tabular.layout.totals import total_rows
from kvqa.tabular.notes import left_out
from kvqa.tabular.table import TEXT

_RULE = r"^([:+]?[-=_]{2,}[-=_:+ ]*|```\w*)$"
_COMMENT = r"(?i)^(# |\*+ |//|page \d+( of \d+)?$|(note|source)s?: )"
"""Marks that no name begins with."""
_MOST_FOOTNOTES = 30
"""More closing rows of one cell than this are things with only a name."""
_PHRASE_WORDS = 3
"""A lone cell with this many words, after an empty row, is a footnote."""
_SENTENCE_WORDS = 6
"""A lone cell with this many words and a full stop is a sentence, not a name."""


def data_rows(grid: Grid, header: Header, banners: frozenset[int]) -> tuple[Grid, frozenset[int], list[str]]:
    """The rows of data with their section headings, the rows known to be headings, and notes of what was left out."""
    notes = []

    def leave_out(rows: Grid, indices: list[int], one: str, several: str) -> None:
        if indices:
            what = several if len(indices) > 1 else one
            notes.append(left_out(rows.numbers[indices].tolist(), what, rows.line(indices[0]).values()))

    body = grid.part(header.stop, len(grid))
    repeats = [header.stop + index for index in repeated_headers(body, grid.lines(header.start, header.stop))]
    # Where the header comes again under a title each time, the titles are headings: one block for each room.
    tops = np.setdiff1d(np.array([header.start, *repeats]) - 1, repeats)
    titled = bool(repeats) and header.start > 0 and bool((grid.sizes[tops] == 1).all())
    above = list(range(header.start - titled))
    leave_out(grid, above, "above the header", "above the header")
    leave_out(grid, repeats, "the header again", "the header again")
    if titled:
        banners |= set(grid.numbers[tops].tolist())
    if repeats:
        body = grid.without([*above, *range(header.start, header.stop), *repeats])
    if len(header.names) > 1 and len(body):
        totals = total_rows(body)
        remarks = _footnotes(body, totals, banners)
        leave_out(body, totals, "a total", "totals")
        leave_out(body, remarks, "a remark", "remarks")
        body = body.without(totals + remarks)
    return body, banners, notes


def _indices(mask: pa.Array) -> list[int]:
    return np.flatnonzero(mask.to_numpy(zero_copy_only=False)).tolist()


def ruled_rows(grid: Grid) -> list[int]:
    """The rows that only draw a line or a fence, as in Markdown."""
    candidates = _indices(pc.match_substring_regex(grid.first_cells, _RULE))
    return [index for index in candidates if all(re.match(_RULE, cell) for cell in grid.line(index).values())]


def repeated_headers(body: Grid, header: list[Line]) -> list[int]:
    """The rows that repeat a row of the header, as on each page of a report or where two files were joined."""
    firsts = pa.array([next(iter(line.values())) for line in header], TEXT)
    alike = pc.is_in(body.first_cells, firsts).to_numpy(zero_copy_only=False)
    # In triples with no header, every row may begin as the first does.
    lasts = body.texts.take(body.cells[body.starts[1:][alike] - 1])
    ends_alike = _indices(pc.is_in(lasts, pa.array([line[max(line)] for line in header], TEXT)))
    return [index for index in np.flatnonzero(alike)[ends_alike].tolist() if body.line(index) in header]


def _footnotes(body: Grid, totals: list[int], banners: frozenset[int]) -> list[int]:
    """The closing rows that are remarks, and lone remarks among the data. A thing with only a name is none."""
    start = len(body)
    while start > max(len(body) - _MOST_FOOTNOTES, 1) and _may_be_footnote(body, start - 1):
        start -= 1
    lone = np.flatnonzero(body.sizes[:start] == 1)
    found = lone[_indices(pc.match_substring_regex(body.first_cells.take(lone), _COMMENT))].tolist()
    double_spaced = start > 2 and bool((np.diff(body.numbers[:start]) > 1).all())
    apart = False
    for index in range(start, len(body)):
        line = body.line(index)
        text = line[min(line)]
        marked = is_remark(text) or body.numbers[index] in banners
        marked |= min(line) == body.used_columns[0] and _is_sentence(line)
        phrase = len(text.split()) >= _PHRASE_WORDS and min(line) == body.used_columns[0]
        apart |= index - 1 in totals or (body.after_gap(index) and not double_spaced and (marked or phrase))
        if apart or marked:
            found.append(index)
    return sorted(set(found) - set(totals))


def _may_be_footnote(body: Grid, index: int) -> bool:
    """A lone cell; or a remark in several, such as `Source:, our count` or a sentence with an unquoted comma."""
    line = body.line(index)
    count, first = len(set(line.values())), line[min(line)]
    short = count < body.sizes[:index].max()
    if is_remark(first):
        return count == 1 or short or body.after_gap(index) or bool(re.match(_COMMENT, first))
    runs_on = len(first.split()) >= _PHRASE_WORDS and all(cell[0].islower() for cell in list(line.values())[1:])
    return count == 1 or (short and body.after_gap(index) and runs_on and _is_sentence(line))


def _is_sentence(line: Line) -> bool:
    text = " ".join(line.values())
    return len(text.split()) >= _SENTENCE_WORDS and text.endswith(".")


def section_headings(body: Grid, banners: frozenset[int]) -> list[int]:
    """The lone cells that head the rows under them. They must begin the table, and stand out from its names."""
    lone = np.flatnonzero(body.sizes == 1)
    if not len(lone) or lone[0] != 0 or lone[-1] == len(body) - 1:
        return []
    if merged := [index for index in lone.tolist() if body.numbers[index] in banners]:
        return merged
    first_columns = body.columns[body.starts[:-1]]
    if len(lone) < 2 or (np.diff(lone) == 1).any() or (first_columns[lone] != body.used_columns[0]).any():
        return []
    headings = body.first_cells.take(lone).to_pylist()
    others = np.flatnonzero(body.sizes > 1)
    names = body.first_cells.take(others[:SAMPLE_ROWS]).to_pylist()
    stand_out = (
        all(map(body.after_gap, lone[1:].tolist())) and not all(map(body.after_gap, others.tolist())),
        all(heading.endswith(":") for heading in headings),
        all(map(str.isupper, headings)) and not any(map(str.isupper, names)),
        all(map(is_value, names)) and not any(map(is_value, headings)),
        (first_columns[others] > body.used_columns[0]).all(),
    )
    return lone.tolist() if any(stand_out) else []
