"""Reading the files of format 1, which held a user's table as a graph: its facts, and each term's aliases and photos.

Every fact kept the number of its row, so the rows of a wide table can be put together again without the source.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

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
        facts, record = _sheet(old, packed.about["relations"], sheet, number, np.flatnonzero(homes == number))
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


def _sheet(
    old: Mapping[str, Any], relations: list[str], sheet: dict[str, Any], number: int, at_home: np.ndarray
) -> tuple[Statements, np.ndarray]:
    """A sheet's facts in the file's order, followed by its bare names, aliases and photos; and the record of each."""
    own = np.flatnonzero(old["sheet"] == number)
    own = own[old["row"][own].argsort(kind="stable")]
    term, head, row = old["head"][own], old["head_text"][own], old["row"][own]
    # In a wide table a record is a row, and in a table of triples it is a term.
    record = np.cumsum(run_starts(row)) if sheet["subject"] else term
    firsts = np.unique(record, return_index=True)[1]

    listed = np.union1d(old["member"][old["member_sheet"] == number], np.intersect1d(old["entity"], at_home))
    bare = np.setdiff1d(listed, term)
    # For each record: its term, its number, its name and its row, which was not kept for a row without facts.
    records = np.concatenate(
        [
            np.stack([term[firsts], record[firsts], head[firsts], row[firsts]]),
            np.stack([bare, record.max(initial=0) + 1 + np.arange(len(bare)), old["label"][bare], np.zeros_like(bare)]),
        ],
        axis=1,
    )
    aliases = pa.array(map(whole_alias, strings(take(old["texts"], old["alias_text"]))), TEXT)
    named = np.arange(len(firsts), records.shape[1])
    added = [("" if sheet["subject"] else "name", named, records[2, named])]
    at = np.flatnonzero(np.isin(records[0], at_home))
    for relation, terms, texts in (
        (ALIAS, old["alias"], len(old["texts"]) + np.arange(len(aliases))),
        (PHOTO, old["photo"], old["photo_text"]),
    ):
        owners, places = matches(terms, records[0, at])
        added.append((relation, at[owners], texts[places]))
    added = [(relation, owners, tails) for relation, owners, tails in added if len(owners)]

    used = [relations[place] for place in np.unique(old["relation"][own])]
    headers = list(dict.fromkeys([*sheet["columns"], *used, *(relation for relation, _, _ in added)]))
    numbers = {header: place for place, header in enumerate(headers)}
    renumbered = np.array([numbers.get(relation, -1) for relation in relations], np.int32)
    _, more_records, more_heads, more_rows = records[:, joined((owners for _, owners, _ in added), np.int64)]
    facts = Statements(
        sheet["origin"],
        pa.concat_arrays([old["texts"], aliases]) if len(aliases) else old["texts"],
        headers,
        head=joined([head, more_heads], np.int32),
        relation=joined(
            [renumbered[old["relation"][own]], *(np.full(len(owners), numbers[name]) for name, owners, _ in added)],
            np.int32,
        ),
        tail=joined([old["tail_text"][own], *(tails for _, _, tails in added)], np.int32),
        weight=joined([old["weight"][own], np.ones(len(more_rows))], np.float32),
        row=joined([row, more_rows], np.int32),
    )
    return facts, joined([record, more_records], np.int32)
