"""Queries over the union of several segments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Literal

import numpy as np
import pyarrow as pa
from xxhash import xxh3_128_hexdigest

from kvqa.graphs.facts import Fact
from kvqa.knowledge.arrays.sorted_arrays import joined, locate, spans
from kvqa.knowledge.arrays.terms import take, term_ids
from kvqa.knowledge.graph.indexing import index, link
from kvqa.knowledge.graph.segment import Segment
from kvqa.knowledge.graph.statements import TEXT, Statements

Ids = np.ndarray | Sequence[int]
_NO_LABEL = pa.Array.from_buffers(TEXT, 1, [None, pa.py_buffer(bytes(16)), pa.py_buffer(b"")])
_FACT_BITS = 32
"""A fact's reference is its segment's number above this many bits of its place in that segment."""


@dataclass(frozen=True)
class Edges:
    """Facts as parallel arrays."""

    head: np.ndarray
    tail: np.ndarray
    relation: np.ndarray
    """Indices into `Graph.relations`."""
    weight: np.ndarray
    ref: np.ndarray
    """What `Graph.facts` takes."""
    anchor: np.ndarray
    """From `Graph.around`: the index of the id asked for."""
    outgoing: np.ndarray
    """From `Graph.around`: whether that id is the head."""

    def __len__(self) -> int:
        return len(self.ref)

    def __getitem__(self, which: np.ndarray | slice) -> "Edges":
        return Edges(*(getattr(self, field.name)[which] for field in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence["Edges"]) -> "Edges":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def distinct(self) -> "Edges":
        """Each fact once, and none that ties a term to itself."""
        once = self[np.unique(self.ref, return_index=True)[1]]
        return once[once.head != once.tail]


class Graph:
    """Facts between terms. A term's id is a uint64, the same in every graph; 0 is no term."""

    def __init__(self, segments: Sequence[Segment] = (), has_uploads: bool = False) -> None:
        self.has_uploads = has_uploads
        """If so, nothing that is made of its terms may be kept on disk."""
        self.segments = list({segment.fingerprint: segment for segment in segments}.values())
        self.relations = list(dict.fromkeys(name for segment in self.segments for name in segment.relations))
        numbers = {name: number for number, name in enumerate(self.relations)}
        self._relation = [np.array([numbers[name] for name in s.relations], np.int64) for s in self.segments]
        self.fingerprint = xxh3_128_hexdigest(" ".join(segment.fingerprint for segment in self.segments).encode())

    @classmethod
    def from_facts(cls, rows: Sequence[tuple[str, str, str]], origin: str) -> "Graph":
        """A graph in memory. `rows[i]` is cited as row i + 1."""
        return cls([index([Statements.from_triples(origin, rows, np.arange(1, len(rows) + 1))])])

    def shuffled(self, seed: int) -> "Graph":
        """The same graph with its tails permuted: every term keeps its degrees, and the facts lose their meaning."""
        random = np.random.default_rng(seed)
        segments = []
        for segment in self.segments:
            order = random.permutation(len(segment.tail))
            facts = {name: getattr(segment, name) for name in ("head_text", "relation", "weight", "sheet", "row")}
            facts["tail_text"] = segment.tail_text[order]
            arrays = link(facts, segment.head, segment.tail[order], len(segment.ids))
            segments.append(replace(segment, fingerprint=f"{segment.fingerprint}/{seed}", **arrays))  # type: ignore[arg-type]
        return Graph(segments)

    def __bool__(self) -> bool:
        return any(len(segment.ids) for segment in self.segments)

    @property
    def name(self) -> str:
        """`starter` for the built-in facts alone, and the fingerprint for any others."""
        origins = [sheet["origin"] for segment in self.segments for sheet in segment.sheets]
        return "starter" if origins == ["starter"] else self.fingerprint

    @property
    def fact_count(self) -> int:
        return sum(len(segment.head) for segment in self.segments)

    @property
    def terms(self) -> np.ndarray:
        """The sorted ids of all terms."""
        ids = joined((segment.ids for segment in self.segments), np.uint64)
        return np.unique(ids, return_index=True)[0] if len(self.segments) > 1 else ids

    def find(self, names: Sequence[str]) -> np.ndarray:
        """The id of each name, or 0 where the graph lacks it."""
        ids = term_ids(names)
        found = np.zeros(len(ids), np.uint64)
        for segment in self.segments:
            which, _ = locate(segment.ids, ids)
            found[which] = ids[which]
        return found

    def labels(self, ids: Ids) -> pa.Array:
        """The name to show for each id; empty where the graph lacks it. The first segment decides its spelling."""
        texts, count = [_NO_LABEL], 1
        place = np.zeros(len(ids), np.int64)
        for _, segment, which, terms in self._terms(ids):
            new = place[which] == 0
            texts.append(take(segment.texts, segment.label[terms[new]]))
            place[which[new]] = count + np.arange(len(texts[-1]))
            count += len(texts[-1])
        return take(pa.concat_arrays(texts), place).cast(pa.string())

    def degrees(self, ids: Ids) -> np.ndarray:
        """How many facts each id takes part in."""
        degrees = np.zeros(len(ids), np.int64)
        for _, segment, which, terms in self._terms(ids):
            for start in (segment.out_start, segment.in_start):
                np.add.at(degrees, which, start[terms + 1] - start[terms])
        return degrees

    def around(self, ids: Ids, limit: int, direction: Literal["out", "in", "both"] = "both") -> Edges:
        """The facts at each id: its heaviest `limit` for each direction and segment, heaviest first."""
        found = []
        for number, segment, which, terms in self._terms(ids):
            for outgoing in {"out": [True], "in": [False], "both": [True, False]}[direction]:
                start = segment.out_start if outgoing else segment.in_start
                owners, places = spans(start[terms], np.minimum(start[terms + 1], start[terms] + limit))
                found.append((number, places if outgoing else segment.in_order[places], which[owners], outgoing))
        return self._edges(found)

    def between(self, ids: Ids) -> Edges:
        """The facts that have both ends among the ids."""
        found = []
        for number, segment, _, terms in self._terms(ids):
            terms = np.array(sorted(set(terms.tolist())), np.int64)
            wanted = np.zeros(len(segment.ids), bool)
            wanted[terms] = True
            starts, stops = segment.out_start[terms], segment.out_start[terms + 1]
            # A head's tails lie together, so that even a hub's are copied and tested in microseconds.
            tails = joined(map(segment.tail.__getitem__, map(slice, starts.tolist(), stops.tolist())), np.int32)
            hits = np.flatnonzero(wanted.take(tails))
            ends = (stops - starts).cumsum()
            places = hits + (stops - ends)[ends.searchsorted(hits, "right")]
            found.append((number, places, np.full(len(places), -1), True))
        return self._edges(found)

    def facts(self, refs: Ids) -> list[Fact]:
        """The facts behind `Edges.ref`, as their sources wrote them."""
        facts = []
        for ref in np.asarray(refs, np.int64).tolist():
            number, place = divmod(ref, 1 << _FACT_BITS)
            segment = self.segments[number]
            head, tail = (segment.texts[text[place]].as_py() for text in (segment.head_text, segment.tail_text))
            facts.append(Fact(head, segment.relations[segment.relation[place]], tail, "concept", segment.origin(place)))
        return facts

    def _terms(self, ids: Ids) -> Iterator[tuple[int, Segment, np.ndarray, np.ndarray]]:
        """For each segment: its number, itself, the indices of the ids that it holds, and its terms for them."""
        ids = np.asarray(ids, np.uint64)
        for number, segment in enumerate(self.segments):
            which, terms = locate(segment.ids, ids)
            if len(which):
                yield number, segment, which, terms

    def _edges(self, found: Sequence[tuple[int, np.ndarray, np.ndarray, bool]]) -> Edges:
        """Edges from groups of (segment number, places of facts, anchors, outgoing)."""
        groups = [(number, self.segments[number], places) for number, places, _, _ in found]
        return Edges(
            head=joined((s.ids[s.head[places]] for _, s, places in groups), np.uint64),
            tail=joined((s.ids[s.tail[places]] for _, s, places in groups), np.uint64),
            relation=joined((self._relation[number][s.relation[places]] for number, s, places in groups), np.int64),
            weight=joined((s.weight[places] for _, s, places in groups), np.float32),
            ref=joined((places + np.int64(number << _FACT_BITS) for number, _, places in groups), np.int64),
            anchor=joined((anchors for _, _, anchors, _ in found), np.int64),
            outgoing=joined((np.full(len(places), outgoing) for _, places, _, outgoing in found), bool),
        )
