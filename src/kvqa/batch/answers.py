"""The answers file, which is also the only record of a run's progress.

Each answer is appended as one line as soon as it exists, in any order. A line names its question and what answered
it, so the next run can tell what is left. A finished file is put in the questions' order.
"""

import json
import os
import time
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from kvqa.batch.questions import Row
from kvqa.errors import InputError
from kvqa.home import atomic

_SECONDS_BETWEEN_SYNCS = 5
_WAY_OUT = "name another --out, or pass --overwrite to start again"


def key_of(row: Row) -> int:
    """What tells questions apart, in 8 bytes so that millions fit in memory. It holds within one process only."""
    return hash((str(row.id), row.image, row.question, row.choices))


def line_for(row: Row, outcome: dict[str, Any], fingerprint: str) -> bytes:
    """`outcome` is an answer's fields, or an `error`."""
    asked = {"id": row.id, "image": row.image, "question": row.question}
    record = asked | outcome | asked | ({"choices": row.choices} if row.choices else {}) | {"fingerprint": fingerprint}
    # A lone surrogate has no UTF-8 form; backslashreplace gives the very escape that JSON has for it.
    return json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


class AnswersFile:
    """The lines of `path` by question. `order` holds the key of every row of the questions file."""

    def __init__(self, path: Path, order: "array[int]", fingerprint: str) -> None:
        self._path = path
        self._order = order
        self._fingerprint = fingerprint
        self._offsets: dict[int, int] = {}
        self._synced = time.monotonic()
        self.failed_before: set[int] = set()

    def __contains__(self, key: int) -> bool:
        return key in self._offsets

    def resume(self) -> None:
        """Keep an earlier run's answers. Its failed rows, and a line that a kill cut short, are to be done again."""
        asked = set(self._order)
        offset = 0
        with self._path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if found := self._parse(line, number):
                    key, record = found
                    if "error" in record:
                        self.failed_before.add(key)
                    elif key not in asked:
                        raise self._refusal(number, "answers a question that is not in the questions file")
                    elif record["fingerprint"] != self._fingerprint:
                        raise self._refusal(number, "was answered with another model, reasoner or knowledge")
                    else:
                        self._offsets[key] = offset
                offset += len(line)
        self.put_in_order()

    @contextmanager
    def appending(self) -> Iterator[BinaryIO]:
        with self._path.open("ab") as file:
            yield file
            os.fsync(file.fileno())

    def add(self, file: BinaryIO, row: Row, outcome: dict[str, Any]) -> None:
        self._offsets[key_of(row)] = file.tell()
        file.write(line_for(row, outcome, self._fingerprint))
        file.flush()
        if time.monotonic() - self._synced > _SECONDS_BETWEEN_SYNCS:
            os.fsync(file.fileno())
            self._synced = time.monotonic()

    def put_in_order(self) -> None:
        """Leave one line for each row that has one, in the rows' order. A file that is so already is not touched."""
        if self._is_in_order():
            return
        with atomic(self._path) as scratch, scratch.open("wb") as target:
            offsets = {}
            for key, _, line in self._lines():
                offsets[key] = target.tell()
                target.write(line.rstrip(b"\r\n") + b"\n")
        self._offsets = offsets

    def _is_in_order(self) -> bool:
        end = 0
        for _, offset, line in self._lines():
            if offset != end or not line.endswith(b"\n"):
                return False
            end += len(line)
        return end == self._path.stat().st_size

    def _lines(self) -> Iterator[tuple[int, int, bytes]]:
        with self._path.open("rb") as file:
            for key in self._order:
                if (offset := self._offsets.get(key)) is not None:
                    file.seek(offset)
                    yield key, offset, file.readline()

    def _parse(self, line: bytes, number: int) -> tuple[int, dict[str, Any]] | None:
        try:
            record = json.loads(line)
        except ValueError:
            start = line.rstrip(b"\0")[:7]  # after a power cut, a file may end in zeros
            if not line.strip() or (not line.endswith(b"\n") and b'{"id": '.startswith(start)):
                return None
            record = None
        match record:
            case {"id": id, "image": str(image), "question": str(question), "fingerprint": str()}:
                return key_of(Row(number, id, image, question, tuple(record.get("choices", ())))), record
        raise self._refusal(number, "is not a line that kvqa batch wrote")

    def _refusal(self, number: int, cause: str) -> InputError:
        return InputError(f"{self._path}: row {number} {cause}; {_WAY_OUT}")
