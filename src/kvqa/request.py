"""A question about a photo, and its checks."""

from collections.abc import Sequence
from typing import NamedTuple

from kvqa.errors import InputError
from kvqa.graphs.scene import Proposal, SceneGraph
from kvqa.models.lengths import estimate_tokens
from kvqa.perception.lines import Line, sentences_of
from kvqa.perception.photos import Photo, PhotoSource, load_photo

MAX_QUESTION_LENGTH = 2000
MAX_CHOICES = 26
# A vision model's time and memory grow with its prompt's tokens. 2,000 characters of English are about 500.
MAX_TOKENS = 600
# Below this, a line is as likely to hold a misread letter as not.
_SURELY_READ = 0.85


class Request(NamedTuple):
    photo: PhotoSource | Photo | SceneGraph
    """A scene graph stands in for a photo, and then no vision model is used."""
    question: str
    choices: Sequence[str] = ()
    about: str | None = None
    """The name or code of the user's thing that is meant, whatever the photo shows."""


class Perceived(NamedTuple):
    """A checked request, and what the vision model made of it."""

    photo: Photo | None
    question: str
    choices: tuple[str, ...]
    about: str
    scene: SceneGraph = SceneGraph()
    proposals: tuple[Proposal, ...] = ()
    lines: tuple[Line, ...] = ()
    """The photo's text, for a question about writing."""

    @property
    def printed(self) -> tuple[str, ...]:
        """The sentences that were read surely enough to answer from."""
        return sentences_of([line for line in self.lines if line.confidence >= _SURELY_READ])


def check(
    photo: PhotoSource | Photo | SceneGraph, question: str, choices: Sequence[str], about: str | None
) -> Perceived:
    """The fields of a `Request`, tidied and with the photo read."""
    if not isinstance(question, str) or not question.strip():
        raise InputError("the question is empty")
    for what, text in (("question", question), ("name of the thing", about or "")):
        if len(text) > MAX_QUESTION_LENGTH:
            raise InputError(f"the {what} has {len(text):,} characters, past the limit of {MAX_QUESTION_LENGTH:,}")
    if isinstance(choices, str) or len(choices) > MAX_CHOICES or sum(map(len, choices)) > MAX_QUESTION_LENGTH:
        raise InputError(f"choices are a list of at most {MAX_CHOICES} texts and {MAX_QUESTION_LENGTH:,} characters")
    question, about, *tidy = map(_tidy, (question, about or "", *choices))
    if (tokens := estimate_tokens(" ".join((question, *tidy)))) > MAX_TOKENS:
        raise InputError(
            f"the question{' with its choices' * bool(tidy)} is about {tokens:,} tokens long, past the limit of "
            f"{MAX_TOKENS}; each digit is a token, and an emoji up to four"
        )
    kept = tuple(dict.fromkeys(filter(None, tidy)))
    if isinstance(photo, SceneGraph):
        return Perceived(None, question, kept, about, photo)
    return Perceived(load_photo(photo), question, kept, about)


def _tidy(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())
