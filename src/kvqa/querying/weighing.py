"""What the cells say about a reading, beside the reader's scores, which come from headers and one sample cell.

The factors were chosen by reading the errors on the development sets. The confidence is calibrated after them.
"""

import re
from collections.abc import Sequence

import numpy as np

from kvqa.knowledge.records import ColumnType
from kvqa.querying.ingredients import allergen_named, allergens_in, diets_in
from kvqa.querying.membership import lists_food, texts_with
from kvqa.querying.naming import Named
from kvqa.querying.network import header_share
from kvqa.querying.paths import Path
from kvqa.querying.reader import Reading
from kvqa.querying.vocabulary import Content, Tag
from kvqa.text.names import find_words
from kvqa.text.units import convert, unit_symbol

# A part of a query that is less probable than this is not tried, and counts as no answer.
LEAST = 0.004
_MOST_TRIED = 4
# What is left of a reading's probability when it does not suit the column's type or leaves a value unused.
MISFIT = 0.1
# The same when it lacks a value that it usually has: "status?" is no test, and few ask for all of a log's entries.
VALUELESS = 0.3
# How much likelier a reading is when its column holds the very value that the question gives.
HELD = 20.0
# The same when a question gives both the column's header and a listed thing's name.
_SPELT_OUT = 10.0
# The same when the column measures what the question's unit does.
_SAME_UNIT = 3.0
# "The owner's tickets" is asked far less often than "its tickets", in much the same words.
_ROUNDABOUT = 0.1
# From this probability up, a word is taken to stand for the thing.
_A_THING = 0.2

_ASKED_UNIT = re.compile(r"\b(?:many|in) ([a-z]{2,}(?:[ -][a-z]+)?)", re.IGNORECASE)
_LISTS = (ColumnType.LIST, ColumnType.LONG_TEXT)


def likely(probabilities: np.ndarray) -> list[tuple[int, float]]:
    """The places worth trying, with their probabilities."""
    order = np.argsort(-probabilities)[:_MOST_TRIED].tolist()
    return [(at, float(probabilities[at])) for at in order if probabilities[at] > LEAST]


def column_fit(path: Path, reading: Reading, named: Sequence[Named]) -> float:
    """A factor on a column's probability, from the way to it, its unit, and the values that it holds."""
    hops = path.references
    fit = _ROUNDABOUT if len(hops) > 1 and any(hop.backward for hop in hops) else 1.0
    if any(each.things for each in named) and header_share(reading.question, path.heading) == 1:
        fit *= _SPELT_OUT
    if (
        reading.is_test
        and path.content == Content.TEXT
        and (path.hops or path.place != path.base.name_column)
        and not path.is_remark
    ):
        others = [each.span for each in named if all(thing.record.table is not path.base for thing in each.things)]
        is_held = any(len(texts_with(path.column, span.text)) for span in (*reading.spans(Tag.VALUE), *others))
        fit *= HELD if is_held else 1.0
    asked = _ASKED_UNIT.search(reading.question)
    unit = asked and (unit_symbol(asked[1].replace("-", " ")) or unit_symbol(asked[1].split()[0]))
    if unit and path.content == Content.NUMBER and path.column.unit:
        fit *= MISFIT**2 if convert(1, unit, path.column.unit) is None else _SAME_UNIT
    return fit


def allergen_asked(reading: Reading) -> str:
    """The question's word for an allergen, unless it stands for the thing itself: "is this milk organic?"."""
    word = allergen_named(reading.question)
    spans = [(one.start, one.end) for one in find_words(reading.question) if one.text == word]
    return word if spans and reading.tagged(*spans[0])[[Tag.THING, Tag.POINTER]].sum() < _A_THING else ""


def toward_ingredients(target: np.ndarray, reading: Reading, paths: Sequence[Path]) -> np.ndarray:
    """`Scores.target`, in which a test for an allergen that has no column of its own goes to a list of food."""
    if not (reading.is_test and allergen_asked(reading)):
        return target
    lists = [at for at, path in enumerate(paths) if not path.hops and path.column.type in _LISTS and not path.is_remark]
    moved = target.copy()
    if food := [at for at in lists if lists_food(paths[at].column)]:
        moved[[max(food, key=target.__getitem__), -1]] += np.array([1, -1]) * (1 - MISFIT) * target[-1]
    return moved


def flag_fit(question: str, header: str) -> float:
    """A flag for one allergen or diet says nothing of another, however near the two are in meaning."""
    asked, flagged = allergens_in(question) | diets_in(question), allergens_in(header) | diets_in(header)
    return 1.0 if not (asked and flagged) else HELD if asked & flagged else 0.0
