"""Pairs of columns such as `Attribute 1 name` and `Attribute 1 value`, as shop software exports them."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kvqa.tabular.notes import listed
from kvqa.tabular.table import Column, Table

_STEM = r"(?:(?:product|item|custom|variant) )?(?:attribute|attr|option|property|spec|specification|feature|field|meta)"
_NAME = re.compile(rf"(?P<stem>{_STEM})(?: (?:name|key|label))?(?P<number> \d+)?(?: (?:name|key|label))?")
_VALUE = re.compile(rf"(?:(?P<stem>{_STEM}) )?(?:(?P<before>\d+) )?values?(?: s)?(?: (?P<after>\d+))?")
_SETTING = re.compile(r"attribute \d+ (visible|global|default)|option \d+ linked to")
"""How the shop shows an attribute, which says nothing of the thing."""
_PLACEHOLDER = "default title"
"""Shopify's value for a product that has no variants."""
_MOST_ATTRIBUTES = 500
"""With more names than this, the first column of a pair holds something else."""


def with_attributes(table: Table) -> Table:
    """With a column for each attribute in place of the pairs. A value with no name has that of the row above."""
    keys = [" ".join(re.findall(r"[a-z]+|\d+", column.name.casefold())) for column in table.columns]
    pairs = [place for place in range(len(keys) - 1) if _is_pair(keys[place], keys[place + 1])]
    # With one unnumbered pair, each row may be a fact of its own, as in a table of triples.
    if not pairs or (len(pairs) == 1 and not re.search(r"\d", keys[pairs[0]]) and _is_long(table)):
        return table
    cells: dict[str, tuple[str, list[pa.Array], list[np.ndarray]]] = {}
    for place in pairs:
        names, values = table.columns[place : place + 2]
        above = np.searchsorted(names.places, values.places, side="right") - 1
        if len(names.values.dictionary) > _MOST_ATTRIBUTES or (above < 0).any() or np.any(np.diff(names.places) == 0):
            return table
        codes = names.values.indices.to_numpy()[above]
        for code, name in enumerate(names.values.dictionary.to_pylist()):
            texts, places = values.values.filter(codes == code).dictionary_decode(), values.places[codes == code]
            if [text.casefold() for text in texts.unique()[:2].to_pylist()] not in ([], [_PLACEHOLDER]):
                _, text_parts, place_parts = cells.setdefault(name.casefold(), (name, [], []))
                text_parts.append(texts)
                place_parts.append(places)
    made = [Column.of_parts(*parts) for parts in cells.values()]
    gone = {*pairs, *(place + 1 for place in pairs), *(at for at, key in enumerate(keys) if _SETTING.fullmatch(key))}
    kept = [(place, column) for place, column in enumerate(table.columns) if place not in gone]
    columns = [c for place, c in kept if place < pairs[0]] + made + [c for place, c in kept if place > pairs[0]]
    became = listed([repr(column.name) for column in made]) if made else "nothing"
    note = f"the columns {listed([repr(table.columns[place].name) for place in sorted(gone)])} were read as {became}"
    return replace(table, columns=columns, notes=[*table.notes, note])


def _is_pair(name_key: str, value_key: str) -> bool:
    name, value = _NAME.fullmatch(name_key), _VALUE.fullmatch(value_key)
    if not (name and value):
        return False
    number = (name["number"] or "").strip()
    return number == (value["before"] or value["after"] or "") and bool(number or value["stem"])


def _is_long(table: Table) -> bool:
    return len(table.columns) == 3 or len(table.columns[0].values.dictionary) < len(table.rows)
