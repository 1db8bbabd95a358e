"""From a reader's statements to a segment's sorted arrays."""

import json
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128

from kvqa.knowledge.arrays.sorted_arrays import joined, row_starts, run_starts
from kvqa.knowledge.arrays.terms import strings, term_ids
from kvqa.knowledge.graph.segment import Segment
from kvqa.knowledge.graph.statements import TEXT, Statements


class _Pool:
    """The texts of several sheets as one array, without those that nothing refers to."""

    def __init__(self, sheets: Sequence[Statements]) -> None:
        self._sheets = sheets
        self._places = []
        texts, ids, count = [], [], 0
        for sheet in sheets:
            used = np.zeros(len(sheet.texts), bool)
            used[sheet.head] = used[sheet.tail] = True
            self._places.append(used.cumsum(dtype=np.int32) + np.int32(count - 1))
            texts.append(sheet.texts if used.all() else sheet.texts.filter(used))
            ids.append(term_ids(strings(texts[-1] if sheet.keys is None else sheet.keys.filter(used))))
            count += len(texts[-1])
        self.texts = texts[0] if len(texts) == 1 else pa.concat_arrays([pa.array([], TEXT), *texts])
        self.ids = joined(ids, np.uint64)

    def gather(self, name: str) -> np.ndarray:
        """One of the sheets' index arrays, for all of them, as indices into the pool."""
        indices = [places[getattr(sheet, name)] for sheet, places in zip(self._sheets, self._places, strict=True)]
        return np.concatenate(indices)


def index(sheets: Sequence[Statements]) -> Segment:
    """Index one source."""
    pool = _Pool(sheets)
    head_text, tail_text = pool.gather("head"), pool.gather("tail")
    ids, label, term = _number_terms(pool.ids, head_text, tail_text)

    relations = list(dict.fromkeys(name for sheet in sheets for name in sheet.relations))
    numbers = {name: number for number, name in enumerate(relations)}
    sheet_type = np.min_scalar_type(len(sheets))
    facts = {
        "head_text": head_text,
        "tail_text": tail_text,
        "relation": joined(
            (np.array([numbers[name] for name in sheet.relations], np.int32)[sheet.relation] for sheet in sheets),
            np.min_scalar_type(len(relations)),
        ),
        "weight": joined((sheet.weight for sheet in sheets), np.float32),
        "sheet": np.repeat(np.arange(len(sheets), dtype=sheet_type), [len(sheet.head) for sheet in sheets]),
        "row": joined((sheet.row for sheet in sheets), np.int32),
    }
    del head_text, tail_text
    arrays = {"ids": ids, "label": label, **link(facts, term[facts["head_text"]], term[facts["tail_text"]], len(ids))}

    about = [{"origin": sheet.origin, "citations": sheet.citations} for sheet in sheets]
    digest = xxh3_128(json.dumps([relations, about]).encode())
    for content in (*arrays.values(), *pool.texts.buffers()[1:]):
        digest.update(content if content is not None else b"")  # type: ignore[arg-type]
    return Segment(digest.hexdigest(), relations, about, pool.texts, **arrays)  # type: ignore[arg-type]


def link(facts: dict[str, np.ndarray], head: np.ndarray, tail: np.ndarray, count: int) -> dict[str, np.ndarray]:
    """Sort the facts' columns by head, in place in `facts`, and add the look-up of `count` terms in each direction."""
    order = _heaviest_first(head, facts["weight"])
    facts |= {"head": head, "tail": tail}
    for name in facts:
        facts[name] = facts[name][order]
    del order
    facts["in_order"] = _heaviest_first(facts["tail"], facts["weight"]).astype(np.int32)
    return facts | {"out_start": row_starts(head, count), "in_start": row_starts(tail, count)}


def _heaviest_first(terms: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """A stable order by term, then by falling weight. The bits of a non-negative float sort as its value does."""
    keys = terms.astype(np.uint64)
    keys <<= np.uint64(32)
    keys |= ~np.maximum(weight, np.float32(0)).view(np.uint32)
    return keys.argsort(kind="stable")


def _number_terms(ids: np.ndarray, heads: np.ndarray, tails: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sorted ids of the texts used as heads or tails, a text to show for each, and each text's term.

    A term is shown as it was first written as a head, or else as a tail.
    """
    role = np.zeros(len(ids), np.int8)
    role[tails] = 1
    role[heads] = 2
    texts = np.concatenate([np.flatnonzero(role == 2), np.flatnonzero(role == 1)], dtype=np.int32, casting="unsafe")
    texts = texts[ids[texts].argsort(kind="stable")]
    first = run_starts(ids[texts])
    term = np.zeros(len(ids), np.int32)
    term[texts] = first.cumsum(dtype=np.int32) - 1
    return ids[texts[first]], texts[first], term
