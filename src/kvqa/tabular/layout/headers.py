"""Finding a table's header, which may stand under titles and take several rows."""

import re
from collections import Counter
from dataclasses import dataclass

from kvqa.tabular.grid import Grid, Line
from kvqa.tabular.layout.labels import (
    heads_values,
    is_header_word,
    is_label,
    is_remark,
    is_unknown,
    is_value,
    reads_as_header,
)

SAMPLE_ROWS = 60
"""The header is looked for in this many filled rows."""
CONTEXT_ROWS = 10
"""This many rows next to a row show what its columns hold."""
_TITLE_ROWS = 3
"""No more rows than this are taken for titles only because they fill few cells."""
_GROUP_CHARACTERS = 30
"""Longer text above several columns is a title."""
_UNIT_CHARACTERS = 14
"""As long as `(kg per week)`."""
_UNITS_LABEL = re.compile(r"(?i)[(\[]?(units?|uom|einheit|unité)[)\]:]?")


@dataclass(frozen=True)
class Header:
    names: Line
    start: int
    """The index of its first row."""
    stop: int
    """The index of the first row under it."""


def find_header(grid: Grid) -> Header:
    lines = grid.lines(0, SAMPLE_ROWS)
    start = place = _main_row(grid, lines)
    names = lines[place]

    def joins(upper: int) -> bool:
        return 0 <= upper < len(lines) - 2 and not grid.after_gap(upper + 1)

    def below(index: int) -> list[Line]:
        return lines[index + 1 : index + 1 + CONTEXT_ROWS]

    if joins(place) and _continues(names, lines[place + 1], below(place + 1)):
        place += 1
        names = _joined(names, lines[place])
    while joins(start - 1) and _heads_groups(lines[start - 1], lines[start]):
        start -= 1
        names = _joined(lines[start], names)
    if joins(place) and (units := _units(names, lines[place + 1], below(place + 1))):
        place += 1
        names = {column: _with_unit(name, units.get(column, "")) for column, name in names.items()}
    return Header({at: " ".join(name.split()) for at, name in names.items()}, start, place + 1)


def _main_row(grid: Grid, lines: list[Line]) -> int:
    """The first row of several cells, unless a later one is clearly the header."""
    wide = [index for index, line in enumerate(lines) if len(line) > 1]
    if not wide:
        return next((at for at, line in enumerate(lines[:-1][:_TITLE_ROWS]) if is_header_word(*line.values())), 0)
    first = wide[0]
    if first and not reads_as_header(lines[first]):
        above = lines[first - 1]
        if 2 * len(wide) <= len(lines) - first and is_header_word(*lines[0].values()):
            return 0  # a list of one column, with a note or a stray separator
        if len(lines[first]) == 2 and min(above) == max(lines[first]) and not grid.after_gap(first):
            return first - 1  # two columns, of which the first has no name
    for count, index in enumerate(wide[1:], 1):
        above_lines = [lines[earlier] for earlier in wide[:count]]
        if _supersedes(lines[index], above_lines, lines[index + 1 :][:CONTEXT_ROWS], grid.after_gap(index)):
            return index
    return first


def _supersedes(line: Line, above: list[Line], below: list[Line], after_gap: bool) -> bool:
    """Whether a row is the header, so that the rows of several cells above it are only titles."""
    if not below or not all(map(is_label, line.values())):
        return False
    remarks = all(is_remark(next(iter(title.values()))) for title in above)
    extra = line.keys() - {column for title in above for column in title}
    # A side note also makes a row longer, but the rows under it do not follow.
    wider = len(line) > max(map(len, above)) and 2 * sum(bool(extra & row.keys()) for row in below) > len(below)
    heads = sum(heads_values(line, column, below) for column in line)
    if wider and heads > 1 and extra != {min(line)}:
        return True
    if reads_as_header(line):
        if reads_as_header(above[0]):
            return len(line) > max(map(len, above)) and (wider or after_gap)
        wholly = len(above) <= _TITLE_ROWS and all(map(is_header_word, line.values()))
        return len(line) > max(map(len, above)) or after_gap or remarks or wholly
    if reads_as_header(above[0]):
        return wider and after_gap and not is_table(above)
    narrow = len(above) <= _TITLE_ROWS and 2 * max(map(len, above)) <= len(line)
    has_value = not all(map(is_label, above[0].values()))
    if wider:
        return after_gap or remarks or narrow or has_value
    return remarks and (after_gap or has_value or heads > 0)


def is_table(lines: list[Line]) -> bool:
    """Whether rows that stand apart are a table, and not a report's details such as `Author, Ann`."""
    wide = [line for line in lines if len(line) > 1]
    if len(wide) < 2:
        return False
    keys = [next(iter(line.values())) for line in wide]
    details = max(map(len, wide)) == 2 and 2 * sum(is_remark(key) or is_header_word(key) for key in keys) > len(keys)
    if reads_as_header(wide[0]):
        return not all(map(is_remark, keys))
    labelled = all(map(is_label, wide[0].values())) and not (details or is_remark(keys[0]))
    return labelled or len(wide) > CONTEXT_ROWS


def _spans(upper: Line, lower: Line) -> list[list[int]]:
    """The columns under each label of the upper row: those it is repeated in, or else those up to the next label."""
    merged = any(upper.get(column + 1) == label for column, label in upper.items())
    spans: list[list[int]] = []
    for column in sorted(upper.keys() | lower.keys()):
        follows = bool(spans) and spans[-1][-1] == column - 1
        if column in upper and not (follows and upper[spans[-1][0]] == upper[column]):
            spans.append([column])
        elif follows and (column in upper or (not merged and spans[-1][0] in lower)):
            spans[-1].append(column)
    counts = Counter(lower.values())
    # Nothing ends the last label's span, but its columns are likely those whose names come again.
    if not merged and (repeated := [column for column in spans[-1] if counts[lower.get(column, "")] > 1]):
        spans[-1] = [column for column in spans[-1] if column <= repeated[-1]]
    return spans


def _joined(upper: Line, lower: Line) -> Line:
    names = dict(lower)
    for span in _spans(upper, lower):
        group = upper[span[0]]
        for column in span:
            name = lower.get(column, "")
            said = group.casefold() in name.casefold().split() or group.casefold() == name.casefold()
            names_rows = name.casefold() == "name" and column == min(upper.keys() | lower.keys())
            names[column] = name if said or names_rows else f"{group} {name}".strip()
    return dict(sorted(names.items()))


def _heads_groups(upper: Line, header: Line) -> bool:
    """Whether the row above a header names groups of its columns, and is no title."""
    if not all(map(_may_name_group, upper.values())):
        return False
    spans = _spans(upper, header)
    groups = sum(len(span) > 1 for span in spans)
    if groups == len(spans):
        return groups > 1 or min(upper) > min(header)
    tells_columns_apart = len(set(_joined(upper, header).values())) > len(set(header.values()))
    return groups > 0 and tells_columns_apart


def _may_name_group(cell: str) -> bool:
    remark = is_remark(cell) and (cell.endswith(":") or not is_header_word(cell))
    return is_label(cell) and len(cell) <= _GROUP_CHARACTERS and not remark


def _continues(header: Line, line: Line, below: list[Line]) -> bool:
    """Whether the row under a header is its second row."""
    if len(line) < 2 or line == header or not all(map(is_label, line.values())) or _units(header, line, below):
        return False
    first = min(header)
    if first in line and line[first] != header[first] and not is_header_word(line[first]):
        return False
    contrasts = sum(heads_values(line, column, below) for column in line)
    grouped = any(len(span) > 1 for span in _spans(header, line))
    repeats = sum(count > 1 for count in Counter(line.values()).values())
    if grouped:
        return reads_as_header(line) or repeats > 1 or contrasts > 1
    return contrasts > 0 and all(map(is_header_word, line.values()))


def _with_unit(name: str, unit: str) -> str:
    return name if not unit or re.search(rf"[ _(\[]{re.escape(unit)}[)\]]?$", name) else f"{name} ({unit})"


def _units(header: Line, line: Line, below: list[Line]) -> Line:
    """The units in a row of short words that stand between the columns' names and their numbers; else none."""
    cells = {at: cell for at, cell in line.items() if not (is_unknown(cell) or _UNITS_LABEL.fullmatch(cell))}
    cells = {at: cell for at, cell in cells.items() if cell != header.get(at)}
    if not all(at in header and len(cell) <= _UNIT_CHARACTERS and not is_value(cell) for at, cell in cells.items()):
        return {}
    over_values = {at for at in cells if heads_values(line, at, below)}
    others = {at for at, cell in cells.items() if cell[0] not in "(["} - over_values
    # `Unit` over `price` is a name on two lines, but `hours` is a unit.
    wrapped = all(is_header_word(cell) and not cell.endswith("s") for cell in cells.values())
    merged = len({header[at] for at in cells}) < len(cells)
    names_a_thing = min(header) in others or len(others) >= len(over_values)
    return {} if wrapped or merged or names_a_thing else {at: cell.strip("()[]") for at, cell in cells.items()}
