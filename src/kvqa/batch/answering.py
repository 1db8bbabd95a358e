"""From rows to outcomes. The same code runs in this process and in Ray's workers."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from kvqa.answerer import Answerer, Request
from kvqa.batch.questions import Row
from kvqa.batch.resumable import photo_digest
from kvqa.errors import InputError, KvqaError
from kvqa.models.protocols import BATCH
from kvqa.rendering.answer import Answer

# Rows taken at once: enough to fill the vision model's batches, and little to redo when a worker dies.
CHUNK = 4 * BATCH


class Outcome(NamedTuple):
    row: Row
    fields: dict[str, Any]
    """The answer's fields, or `error`."""
    breakdown: bool = False
    """Whether it failed through no fault of the row, as when a model server is down."""


def chunks(rows: Iterable[Row], size: int) -> Iterator[list[Row]]:
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, size)), [])


def answer_rows(answerer: Answerer, questions: Path, rows: Iterable[Row]) -> Generator[Outcome, None, None]:
    """An outcome for each row of the file `questions`, in order."""
    for chunk in chunks(rows, CHUNK):
        photos = {row.image: questions.parent / row.image for row in chunk if not row.error}
        # Hashed first, so that a photo that is replaced while it is being read is asked about again.
        digests = {image: photo_digest(photo) for image, photo in photos.items()}
        requests = [
            Request(photos[row.image], row.question, row.choices, row.about or None) for row in chunk if not row.error
        ]
        results = _results(answerer, requests)
        for row in chunk:
            if row.error:
                yield Outcome(row, {"error": row.error})
            elif isinstance(result := next(results), Answer):
                yield Outcome(row, result.to_dict() | {"photo_digest": digests[row.image]})
            else:
                cause = str(result) if isinstance(result, KvqaError) else repr(result)
                message = " ".join(f"{questions}: row {row.number}: {cause}".splitlines())
                yield Outcome(row, {"error": message}, breakdown=not isinstance(result, InputError))


def _results(answerer: Answerer, requests: Sequence[Request]) -> Iterator[Answer | Exception]:
    """When something unforeseen stops a group, the rest are asked singly, so that it costs the guilty row alone."""
    done = 0
    try:
        for result in answerer.ask_many(requests):
            done += 1
            yield result
    except KvqaError:
        raise
    except Exception as error:
        if len(requests) == 1:
            yield error
        else:
            for request in requests[done:]:
                yield from _results(answerer, [request])
