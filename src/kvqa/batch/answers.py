"""The lines of a batch's answers file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from kvqa.batch.questions import Row
from kvqa.errors import InputError


def key_of(row: Row) -> int:
    """What tells questions apart, in 8 bytes so that millions fit in memory. It holds within one process only."""
    return hash((str(row.id), row.image, row.question, row.choices, row.about))


def line_for(row: Row, outcome: dict[str, Any], fingerprint: str) -> dict[str, Any]:
    """`outcome` is an answer's fields, or an `error`."""
    asked = {"id": row.id, "image": row.image, "question": row.question}
    optional = {name: value for name, value in (("choices", row.choices), ("about", row.about)) if value}
    return asked | outcome | asked | optional | {"fingerprint": fingerprint}


class EarlierAnswers:
    """Tells `ResumableRun.resume` which lines of `out` to keep. One from any other run is refused, not lost."""

    def __init__(self, out: Path, questions: Path, keys: Iterable[int], fingerprint: str) -> None:
        self._out, self._folder, self._keys, self._fingerprint = out, questions.parent, set(keys), fingerprint
        self.failed: set[int] = set()
        """The keys of the rows that failed, which are tried again."""

    def __call__(self, line: Any, number: int) -> tuple[int, Path] | None:
        match line:
            case {"id": id, "image": str(image), "question": str(question), "fingerprint": str(fingerprint)}:
                key = key_of(Row(number, id, image, question, tuple(line.get("choices", ())), line.get("about", "")))
            case _:
                raise self._refusal(number, "is not a line that kvqa batch wrote")
        if "error" in line:
            self.failed.add(key)
            return None
        if key not in self._keys:
            raise self._refusal(number, "answers a question that is not in the questions file")
        if fingerprint != self._fingerprint:
            raise self._refusal(number, "was answered with another model, reasoner or knowledge")
        return key, self._folder / image

    def _refusal(self, number: int, cause: str) -> InputError:
        return InputError(f"{self._out}: row {number} {cause}; name another --out, or pass --overwrite to start again")
