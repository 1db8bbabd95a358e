"""Reading the files of format 1, which held a user's table as a graph: its facts, and each term's aliases and photos.

Every fact kept the number of its row, so the rows of a wide table can be put together again without the source.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from kvqa.knowledge.arrays import files
from kvqa.knowledge.arrays.sorted_arrays import joined, matches, run_starts
from kvqa.knowledge.arrays.terms import strings, take
from kvqa.knowledge.graph.indexing import index
from kvqa.knowledge.graph.segment import Segment
from kvqa.knowledge.graph.statements import TEXT, Statements
from kvqa.knowledge.records import Table
from kvqa.knowledge.records.inference.pivot import pivoted_records, suits_records
from kvqa.knowledge.storage.contents import Contents
from kvqa.knowledge.storage.rebuilding import ALIAS, PHOTO, rebuilt, whole_alias

_NOTES = ("kept from an earlier version of kvqa; add the file again to have it read afresh",)


class _Records(NamedTuple):
    """A sheet's records, as parallel arrays."""

    term: np.ndarray
    number: np.ndarray
    name: np.ndarray
    """Indices into the texts."""
    row: np.ndarray
    """0 for a name without facts, whose row format 1 did not keep."""


def read_format_1(path: Path, name: str) -> Contents:
    """The contents of the file that was called `name`. Its photos are named as their copies in the store are."""
    packed = files.load(path)
    old, sheets = packed.arrays, packed.about["sheets"]
    before, found, _ = sheets[0]["origin"].partition(name)
    name = before + name if found and before.endswith("/") else name
    if packed.about["commonsense"]:
        return Contents(name, segments=(Segment.unpack(packed),))
    tables: list[Table] = []
    graphs = []
    homes = _home_sheets(old)
    for number, sheet in enumerate(sheets):
        facts, record = _sheet(packed, number, np.flatnonzero(homes == number))
        if sheet["subject"]:
            tables += [rebuilt(facts, record, sheet["subject"], Path(), {}, _NOTES)] if len(record) else []
        elif suits_records(facts):
            tables += pivoted_records(facts, Path(), _NOTES)
        else:
            graphs.append(facts)
    return Contents(name, tuple(tables), (index(graphs),) if graphs else ())


def _home_sheets(old: Mapping[str, Any]) -> np.ndarray:
    """For each term, the sheet that gets its aliases and photos, which format 1 kept for the file as a whole.

    That is the sheet with the fewest rows for it, and so a list of things before a log about them.
    """
    if not old["sheet"].any() and not old["member_sheet"].any():
        return np.zeros(len(old["ids"]), np.int64)
    facts = np.stack([old["head"], old["sheet"], old["row"]])
    members = np.stack([old["member"], old["member_sheet"], np.zeros_like(old["member"])])
    rows = np.unique(np.concatenate([facts, members], axis=1), axis=1)
    starts = np.flatnonzero(run_starts(rows[0], rows[1]))
    order = starts[np.argsort(-np.diff(starts, append=rows.shape[1]), kind="stable")]
    homes = np.zeros(len(old["ids"]), np.int64)
    homes[rows[0, order]] = rows[1, order]
    return homes


def _sheet(packed: files.Packed, number: int, at_home: np.ndarray) -> tuple[Statements, np.ndarray]:
    """A sheet's facts in the file's order, followed by its bare names, aliases and photos; and the record of each."""
    old, relations, sheet = packed.arrays, packed.about["relations"], packed.about["sheets"][number]
    own = np.flatnonzero(old["sheet"] == number)
    own = own[old["row"][own].argsort(kind="stable")]
    # In a wide table a record is a row, and in a table of triples it is a term.
    record = np.cumsum(run_starts(old["row"][own])) if sheet["subject"] else old["head"][own]
    listed = np.union1d(old["member"][old["member_sheet"] == number], np.intersect1d(old["entity"], at_home))
    records, bare = _records(old, own, record, listed)

    # More facts, as (relation, indices into `records`, tails). The aliases' texts follow the old ones.
    added = [("" if sheet["subject"] else "name", bare, records.name[bare])]
    aliases = pa.array(map(whole_alias, strings(take(old["texts"], old["alias_text"]))), TEXT)
    alias_text = len(old["texts"]) + np.arange(len(aliases))
    homed = np.flatnonzero(np.isin(records.term, at_home))
    for relation, terms, texts in ((ALIAS, old["alias"], alias_text), (PHOTO, old["photo"], old["photo_text"])):
        which, places = matches(terms, records.term[homed])
        added.append((relation, homed[which], texts[places]))
    added = [(relation, which, tails) for relation, which, tails in added if len(which)]
    owners = joined((which for _, which, _ in added), np.int64)

    used = [relations[place] for place in np.unique(old["relation"][own])]
    headers = list(dict.fromkeys([*sheet["columns"], *used, *(relation for relation, _, _ in added)]))
    numbers = {header: place for place, header in enumerate(headers)}
    renumbered = np.array([numbers.get(relation, -1) for relation in relations], np.int32)
    added_relations = (np.full(len(which), numbers[relation]) for relation, which, _ in added)
    facts = Statements(
        sheet["origin"],
        pa.concat_arrays([old["texts"], aliases]) if len(aliases) else old["texts"],
        headers,
        head=joined([old["head_text"][own], records.name[owners]], np.int32),
        relation=joined([renumbered[old["relation"][own]], *added_relations], np.int32),
        tail=joined([old["tail_text"][own], *(tails for _, _, tails in added)], np.int32),
        weight=joined([old["weight"][own], np.ones(len(owners))], np.float32),
        row=joined([old["row"][own], records.row[owners]], np.int32),
    )
    return facts, joined([record, records.number[owners]], np.int32)


def _records(
    old: Mapping[str, Any], facts: np.ndarray, record: np.ndarray, listed: np.ndarray
) -> tuple[_Records, np.ndarray]:
    """The records of these facts, then one for each `listed` term that has no fact; and the indices of the latter."""
    numbers, places = np.unique(record, return_index=True)
    firsts = facts[places]
    bare = np.setdiff1d(listed, old["head"][firsts])
    records = _Records(
        term=joined([old["head"][firsts], bare], np.int32),
        number=joined([numbers, numbers.max(initial=0) + 1 + np.arange(len(bare))], np.int32),
        name=joined([old["head_text"][firsts], old["label"][bare]], np.int32),
        row=joined([old["row"][firsts], np.zeros(len(bare))], np.int32),
    )
    return records, len(firsts) + np.arange(len(bare))
