"""A segment: the indexed facts of one source, as arrays that can be mapped from a file."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pyarrow as pa

from kvqa.knowledge.arrays.files import Packed


@dataclass(frozen=True, eq=False)
class Segment:
    """N terms and E facts. A term is an index into `ids`, and a text an index into `texts`.

    Facts are sorted by head, and heaviest first within a head.
    """

    fingerprint: str
    relations: list[str]
    sheets: list[dict[str, Any]]
    """For each table of the source: the `origin` and `citations` of its statements."""

    texts: pa.Array
    ids: np.ndarray  # [N], sorted
    label: np.ndarray  # [N] text
    head: np.ndarray  # [E] term
    tail: np.ndarray  # [E] term
    head_text: np.ndarray  # [E]
    tail_text: np.ndarray  # [E]
    relation: np.ndarray  # [E] index into `relations`
    weight: np.ndarray  # [E]
    sheet: np.ndarray  # [E] index into `sheets`
    row: np.ndarray  # [E]
    out_start: np.ndarray  # [N + 1] each term's range of facts
    in_start: np.ndarray  # [N + 1] each term's range of `in_order`
    in_order: np.ndarray  # [E] the facts by tail, heaviest first

    def origin(self, fact: int) -> str:
        """Where a fact was written, like `catalogue.csv:3`."""
        sheet, row = self.sheets[self.sheet[fact]], int(self.row[fact])
        if sheet["citations"]:
            return f"{sheet['origin']}:{sheet['citations'][row]}"
        return f"{sheet['origin']}:{row}" if row else sheet["origin"]

    def pack(self) -> Packed:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray | pa.Array)}
        return Packed({name: value for name, value in values.items() if name not in arrays}, arrays)

    @classmethod
    def unpack(cls, packed: Packed) -> "Segment":
        """The inverse of `pack`. No array is copied."""
        values = {**packed.about, **packed.arrays}
        return cls(**{field.name: values[field.name] for field in fields(cls)})
