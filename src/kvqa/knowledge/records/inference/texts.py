"""Columns of words: short labels, lists, or prose."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from kvqa.knowledge.records import headers
from kvqa.knowledge.records.column import Column, ColumnType
from kvqa.knowledge.records.headers import Words, header_key
from kvqa.knowledge.records.inference.cells import LINK, lists_of, split_list
from kvqa.text.names import forename_first

MOST = 0.7
"""The share of a column's cells that must be of its type. Real columns hold slips, and remarks such as "ask Ann"."""
# A cell with more words than this, on average, is prose and no label.
_PROSE_WORDS = 12
# A list's members have no more words than this, on average.
_MEMBER_WORDS = 3.5
# The share of a list column's cells that have several members.
_LEAST_LISTS = 0.15

_LIST = Words(
    "ingredient|allergen|tag|keyword|label|categorie|accessorie|include|feature|material|colou?r|size|option|genre",
    "topic|subject|language|kit|contents|diet|additive|skill|amenitie",
)
_MAY_BE_SHORT = Words("description|desc|descr|descrip|summary")


def share(cells: Sequence[str], test: Callable[[str], object]) -> float:
    """The share of the cells that pass the test."""
    return sum(map(bool, map(test, cells))) / max(len(cells), 1)


def as_text(column: Column, cells: list[str]) -> Column:
    """The column as text, a list or long text, by a sample of its cells."""
    words = np.mean([len(LINK.sub("", cell).split()) for cell in cells])
    if column.given_apart:
        return replace(column, type=ColumnType.LIST if words <= _PROSE_WORDS else ColumnType.LONG_TEXT)
    if _is_list(column.header, cells):
        return replace(column, type=ColumnType.LIST, members=lists_of(column.texts, split_list))
    if any(map(LINK.search, cells)):
        return replace(column, members=lists_of(column.texts, lambda text: [LINK.sub("", text)]))
    is_remark = headers.REMARK.end(column.header) and (words > _MEMBER_WORDS or not _MAY_BE_SHORT.end(column.header))
    is_prose = words > _PROSE_WORDS or is_remark or share(cells, _is_sentence) > 0.5
    return replace(column, type=ColumnType.LONG_TEXT if is_prose else ColumnType.TEXT)


def _is_sentence(cell: str) -> bool:
    return cell.endswith(".") and cell.count(" ") > 6


def _is_list(header: str, cells: list[str]) -> bool:
    """Short members, in a fair share of the cells, that are not a surname and a forename, or a town and its state."""
    lists = [split_list(cell[:2000]) for cell in cells]
    several = [(cell, members) for cell, members in zip(cells, lists, strict=True) if len(members) > 1]
    if not several:
        return False
    if _LIST.end(header_key(header).removesuffix(" text")) or any(len(LINK.findall(cell)) > 1 for cell in cells):
        return True
    parted = [cell for cell, _ in several]
    member_words = np.mean([len(member.split()) for _, members in several for member in members])
    is_prose = headers.REMARK.end(header) or member_words > _MEMBER_WORDS or share(parted, _is_sentence) > 0.5
    if is_prose or len(several) < _LEAST_LISTS * len(cells):
        return False
    if share(parted, re.compile(r";|^\[").search) > 0.5:
        return True
    if headers.PLACE.within(header):
        return False
    if share(parted, lambda cell: (forename_first(cell.rstrip(",")) or "").istitle()) <= 0.5:
        return True
    # Unlike a forename, a list's second member comes first in other cells.
    firsts, later = {members[0] for members in lists}, {member for _, members in several for member in members[1:]}
    return bool(firsts & later) and not headers.PERSON.within(header)
