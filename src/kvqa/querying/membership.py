"""Whether a cell is, or lists, a value. A word that is absent does not always mean a thing that is absent."""

import re

import numpy as np
import pyarrow.compute as pc

from kvqa.knowledge.records import Column, ColumnType
from kvqa.knowledge.records.column import sample
from kvqa.models.encoders import text_encoder
from kvqa.querying.ingredients import allergens_in, diets_in, holds, is_allergenic, is_hedged
from kvqa.text.codes import code_key
from kvqa.text.names import phrase_key
from kvqa.text.words import STOP_WORDS, classes, lemma, words

# From this cosine up, two texts may name the same thing or its kind: jump leads and jumper cables, Italy and Europe.
_MAY_BE_ALIKE = 0.5
# Enough cells to tell what kind of values a column holds.
_SAMPLE = 200
# A column in which this share of the lists have an allergen or its source lists food.
_FOOD_SHARE = 0.1
# A comma, but not the one in "7,5%".
_BETWEEN_ITEMS = re.compile(r"[;()]|,(?!\d)|\.\s| and ")
# In prose, the stretch between two commas is longer than an item of a list.
_MOST_WORDS_IN_AN_ITEM = 5


def _key(text: str) -> list[str]:
    return [lemma(word) for word in phrase_key(text).split() if word not in STOP_WORDS] or phrase_key(text).split()


def _items(text: str) -> list[str]:
    return [item.strip() for item in _BETWEEN_ITEMS.split(text) if item.strip()]


def _says(item: str, value: str) -> bool:
    """Whether the item has all of the value's words: `brake pads replaced` has `brakes`."""
    return set(_key(value)) <= set(_key(item)) or code_key(item) == code_key(value)


def texts_with(column: Column, value: str) -> np.ndarray:
    """Indices into `column.texts`: the cells that are or list the value, or if there are none, that have its words."""
    longest = max(_key(value), key=len, default=value)
    near = pc.indices_nonzero(pc.match_substring(column.texts, longest[: max(3, len(longest) - 2)], ignore_case=True))
    found = dict(zip(near.to_pylist(), column.texts.take(near).to_pylist(), strict=True))
    exact = [at for at, text in found.items() if _key(value) in map(_key, [text, *_items(text)])]
    partly = (at for at, text in found.items() if any(_says(one, value) and not is_hedged(one) for one in _items(text)))
    return np.array(exact if exact and column.type != ColumnType.LIST else sorted({*exact, *partly}), np.int64)


def declares_allergens(column: Column) -> bool:
    """Whether the column lists a thing's allergens in full, so that one which it leaves out is absent."""
    is_list = column.type in (ColumnType.LIST, ColumnType.TEXT)
    return is_list and "allergen" in column.header.lower() and not is_hedged(column.header)


def lists_food(column: Column) -> bool:
    cells = sample(column.texts, _SAMPLE)
    return sum(any(map(is_allergenic, _items(cell))) for cell in cells) > _FOOD_SHARE * len(cells)


def has(column: Column, cell: str, value: str) -> bool | None:
    """Whether one cell of the column is or lists the value. None where the cell does not settle it."""
    items = _items(cell)
    if _key(cell) == _key(value) and not allergens_in(value):
        return True
    is_prose = (
        column.type == ColumnType.LONG_TEXT and np.mean([len(words(one)) for one in items]) > _MOST_WORDS_IN_AN_ITEM
    )
    if is_prose:
        return None
    is_list = column.type in (ColumnType.LIST, ColumnType.LONG_TEXT) or len(items) > 1
    allergens = allergens_in(value)
    if len(allergens) == 1 and len(_key(value)) == 1:
        found = [holds(item, *allergens) for item in items]
        if any(found):
            return None if is_hedged(column.header) else True  # "Free from" and "May contain" list what is not there.
        # "See the pack" is no declaration.
        is_whole = all(map(is_allergenic, items)) or _key(cell) == ["none"]
        return False if declares_allergens(column) and is_whole and None not in found else None
    if naming := [item for item in items if _says(item, value)]:
        return True if is_hedged(value) or not all(map(is_hedged, naming)) else None
    if allergens or diets_in(value) or (is_list and lists_food(column)) or any(_says(value, item) for item in items):
        return None
    if column.type == ColumnType.ID and any(map(str.isdigit, value)):
        return False
    if len(texts_with(column, value)):
        return False  # The table has this word for it, and does not use it here.
    # "EN" may well mean "endangered", and a single value seldom rules out a common word: steel is strong.
    if not is_list and (len(cell) <= 3 or all(classes(lemma(word)) for word in words(value)) and value.islower()):
        return None
    asked, *listed = text_encoder()([value, *items]).astype(np.float32)
    return None if max(np.array(listed) @ asked) >= _MAY_BE_ALIKE else False
