"""The rows under a header that are not data: rules, repeats of the header, footnotes and section headings."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.tabular.grid import Grid, Line
from kvqa.tabular.layout.headers import Header
from kvqa.tabular.layout.labels import is_remark, is_value
from kvqa.tabular.layout.totals import total_rows
from kvqa.tabular.notes import left_out
from kvqa.tabular.table import TEXT

_RULE = r"^([:+]?[-=_]{2,}[-=_:+ ]*|```\w*)$"
_MOST_FOOTNOTES = 30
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
    while start > max(len(body) - _MOST_FOOTNOTES, 1):
        cells = list(dict.fromkeys(body.line(start - 1).values()))
        if len(cells) > 1 and not (
            is_remark(cells[0]) and len(cells) < body.sizes[: start - 1].max() + body.after_gap(start - 1)
        ):
            break
        start -= 1
    lone = np.flatnonzero(body.sizes[:start] == 1)
    marked = pc.match_substring_regex(body.first_cells.take(lone), r"(?i)^(# |\*+ |//|page \d+( of \d+)?$|notes?:)")
    found = lone[_indices(marked)].tolist()
    gaps_mean_nothing = 2 * np.count_nonzero(np.diff(body.numbers[:start]) > 1) >= start
    apart = False
    for index in range(start, len(body)):
        text, *others = body.line(index).values()
        sentence = len(text.split()) >= _SENTENCE_WORDS and text.endswith(".")
        sentence &= body.columns[body.starts[index]] == body.used_columns[0]
        phrase = not others and (len(text.split()) > 2 or text.casefold() in ("note", "notes", "key", "legend"))
        after_gap = body.after_gap(index) and not gaps_mean_nothing
        apart = apart or index - 1 in totals or (after_gap and (phrase or is_remark(text)))
        if apart or is_remark(text) or sentence or body.numbers[index] in banners:
            found.append(index)
    return [index for index in found if index not in totals]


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
    names = body.first_cells.take(others[:100]).to_pylist()
    stand_out = (
        all(map(body.after_gap, lone[1:])) and not all(map(body.after_gap, others)),
        all(heading.endswith(":") for heading in headings),
        all(map(str.isupper, headings)) and not any(map(str.isupper, names)),
        all(map(is_value, names)) and not any(map(is_value, headings)),
        (first_columns[others] > body.used_columns[0]).all(),
    )
    return lone.tolist() if any(stand_out) else []
