"""What a reader hands to the indexer: facts in columns, with their texts in one pool."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

TEXT = pa.large_string()


@dataclass(frozen=True)
class Statements:
    """The facts of one table or sheet. `head` and `tail` index into `texts`."""

    origin: str
    texts: pa.Array
    relations: list[str]
    head: np.ndarray
    relation: np.ndarray
    tail: np.ndarray
    weight: np.ndarray
    row: np.ndarray
    """Where each fact stands: a row number, 0 for none, or an index into `citations` if there are any."""
    citations: list[str] = field(default_factory=list)
    keys: pa.Array | None = None
    """The name of the term that each text stands for, where that is not the text itself."""

    @classmethod
    def from_columns(
        cls,
        origin: str,
        head: pa.Array,
        relation: pa.Array,
        tail: pa.Array,
        row: np.ndarray | None = None,
        weight: np.ndarray | None = None,
    ) -> "Statements":
        """Facts from three string arrays of one length."""
        count = len(head)
        terms = pa.concat_arrays([head.cast(TEXT), tail.cast(TEXT)]).dictionary_encode()
        relations = relation.dictionary_encode()
        ends = terms.indices.to_numpy()
        return cls(
            origin,
            texts=terms.dictionary,
            relations=relations.dictionary.to_pylist(),
            head=ends[:count],
            relation=relations.indices.to_numpy(),
            tail=ends[count:],
            weight=np.ones(count, np.float32) if weight is None else weight,
            row=np.zeros(count, np.int32) if row is None else row,
        )

    @classmethod
    def from_triples(cls, origin: str, triples: Sequence[Sequence[str]], row: np.ndarray | None = None) -> "Statements":
        """Facts from (head, relation, tail) tuples."""
        head, relation, tail = (pa.array([triple[place] for triple in triples], TEXT) for place in range(3))
        return cls.from_columns(origin, head, relation, tail, row)

    def select(self, facts: np.ndarray) -> "Statements":
        """Only the facts that a mask or an index array picks."""
        return replace(
            self,
            head=self.head[facts],
            relation=self.relation[facts],
            tail=self.tail[facts],
            weight=self.weight[facts],
            row=self.row[facts],
        )
