"""A segment: the indexed facts of one source, in one immutable Arrow file that is mapped into memory, not read."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kvqa.errors import InputError
from kvqa.home import atomic
from kvqa.knowledge.arrays.files import flush

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Segment:
    """N terms and E facts. A term is an index into `ids`, and a text an index into `texts`.

    Facts are sorted by head, and heaviest first within a head.
    """

    fingerprint: str
    commonsense: bool
    relations: list[str]
    sheets: list[dict[str, Any]]
    """For each table of the source: the `origin`, `subject`, `columns` and `citations` of its statements."""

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

    entity: np.ndarray  # sorted terms
    member: np.ndarray  # sorted terms, once for each sheet that has a row for them
    member_sheet: np.ndarray
    alias: np.ndarray  # sorted terms, once for each of their aliases
    alias_text: np.ndarray
    alias_key: np.ndarray  # sorted ids of the aliases
    alias_owner: np.ndarray  # the term of each `alias_key`
    photo: np.ndarray  # sorted terms, once for each of their photos
    photo_text: np.ndarray  # paths: absolute, or relative to `folder`
    word: np.ndarray  # sorted ids of the words in entities' names and aliases
    word_owner: np.ndarray  # the term of each `word`, sorted within a word

    folder: Path = Path()

    def origin(self, fact: int) -> str:
        """Where a fact was written, like `catalogue.csv:3`."""
        sheet, row = self.sheets[self.sheet[fact]], int(self.row[fact])
        if sheet["citations"]:
            return f"{sheet['origin']}:{sheet['citations'][row]}"
        return f"{sheet['origin']}:{row}" if row else sheet["origin"]

    def summary(self) -> dict[str, Any]:
        """How much it holds."""
        counts = {"facts": self.head, "entities": self.entity, "aliases": self.alias, "photos": self.photo}
        return {what: len(array) for what, array in counts.items()} | {"commonsense": self.commonsense}

    def save(self, path: Path) -> None:
        """Write the arrays as the lists of a one-row table, and the rest as its metadata."""
        arrays = {}
        about: dict[str, Any] = {"format": FORMAT}
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, np.ndarray | pa.Array):
                values = pa.array(value) if isinstance(value, np.ndarray) else value
                arrays[field.name] = pa.LargeListArray.from_arrays([0, len(values)], values)
            elif field.name != "folder":
                about[field.name] = value
        batch = pa.record_batch(arrays, metadata={"kvqa": json.dumps(about)})
        with atomic(path) as scratch:
            with pa.OSFile(str(scratch), "wb") as file, pa.ipc.new_file(file, batch.schema) as writer:
                writer.write(batch)
            flush(scratch)

    @classmethod
    def load(cls, path: Path) -> "Segment":
        """Map a saved segment. It stays readable after the file is deleted."""
        try:
            with pa.memory_map(str(path)) as file:
                batch = pa.ipc.open_file(file).get_batch(0)
        except pa.ArrowInvalid as error:
            raise InputError(f"{path}: the file is damaged; add its source again") from error
        about = json.loads(batch.schema.metadata[b"kvqa"])
        if about.pop("format") != FORMAT:
            raise InputError(f"{path}: written by another version of kvqa; add its source again")
        lists = {name: batch[name].values for name in batch.schema.names}
        texts = lists.pop("texts")
        arrays: dict[str, Any] = {name: np.from_dlpack(values) for name, values in lists.items()}
        return cls(texts=texts, folder=path.parent, **about, **arrays)
