"""Reading a question with the trained network: what it asks, and which column it asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from cachetools import LRUCache
from safetensors.torch import load_file
from torch import Tensor

from kvqa.home import DATA, file_digest
from kvqa.models.cache import WorkCache
from kvqa.models.devices import device
from kvqa.querying.network import QuestionNetwork, Questions, header_share
from kvqa.querying.vocabulary import Comparator, Content, Heading, Operation, Source, Tag
from kvqa.text.names import find_words

WEIGHTS = DATA / "reader.safetensors"
# A heading's states take about 30 kB.
_HEADINGS_KEPT = 3000
_HEADINGS_A_CALL = 64
# Several stages ask about one question, a batch of questions apart.
QUESTIONS_KEPT = 64
# The polarity of a less probable flag is not worth a pass of the encoder.
_LEAST_FLAG = 0.004
# The reader is less sure of the second word of "wrist rest" than of the first.
_DOUBTFUL = 0.25
# Log odds. A name that is missed gives an answer about the wrong thing, and a false one only a refusal.
_TOWARD_A_THING = 1.1
# Reading the photo's text only costs time, so a doubt is enough: a brand may be known by its look or by its label.
_MAY_BE_WRITTEN = 0.1
# Negated questions are far rarer in use than among the training wordings.
_SURELY_NEGATED = 0.8


class Span(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Reading:
    """What a question says by itself. All numbers are probabilities."""

    question: str
    source: np.ndarray
    """By `Source`."""
    operation: np.ndarray
    """By `Operation`."""
    of_all: float
    """That it is about all the things, and not one."""
    negated: float
    """That it asks for what is not so."""
    two_parts: float
    tags: np.ndarray
    """[characters, len(Tag)]."""
    offsets: Sequence[tuple[int, int]] = field(repr=False)
    """The characters of each token."""
    encoded: Questions = field(repr=False)

    @property
    def is_negated(self) -> bool:
        return self.negated > _SURELY_NEGATED

    @property
    def is_about_writing(self) -> bool:
        return bool(self.source[Source.WRITTEN] > _MAY_BE_WRITTEN)

    @property
    def is_test(self) -> bool:
        return bool(self.operation[Operation.TEST] > 0.5)

    @property
    def is_count(self) -> bool:
        return bool(self.operation[Operation.COUNT] > 0.5)

    def tagged(self, start: int, end: int) -> np.ndarray:
        """By `Tag`, the mean over some characters."""
        return self.tags[[at for at in range(start, end) if not self.question[at].isspace()]].mean(0)

    def spans(self, tag: Tag) -> list[Span]:
        """The runs of whole words that have that tag. A doubtful word counts only beside a sure one."""
        shares = [(word, self.tagged(word.start, word.end)[tag]) for word in find_words(self.question)]
        runs = [list(run) for _, run in groupby(shares, lambda pair: pair[1] > _DOUBTFUL)]
        ends = [(run[0][0].start, run[-1][0].end) for run in runs if max(share for _, share in run) > 0.5]
        return [Span(start, end, self.question[start:end]) for start, end in ends]


class Scores(NamedTuple):
    """The fields of `network.Matches` for one question, as probabilities."""

    target: np.ndarray
    operation: np.ndarray
    filter: np.ndarray
    comparator: np.ndarray


class QuestionReader:
    def __init__(self, weights: Path) -> None:
        self._weights = weights
        self.read = lru_cache(QUESTIONS_KEPT)(self._read)
        self._headings: LRUCache[Heading, Tensor] = LRUCache(_HEADINGS_KEPT)

    @cached_property
    def fingerprint(self) -> str:
        return file_digest(self._weights)

    @cached_property
    def _network(self) -> QuestionNetwork:
        network = QuestionNetwork()
        network.load_state_dict(load_file(self._weights))
        return network.to(device()).eval().requires_grad_(False)

    def _encode(self, texts: Sequence[Sequence[int]]) -> list[Tensor]:
        """Each text's states, which are kept on disk: a wide table's headings take seconds."""
        stored, keys = WorkCache("reader"), [(self.fingerprint, tuple(ids)) for ids in texts]
        found = {key: stored.get_array(key) for key in keys}
        missing = [key for key, states in found.items() if states is None]
        for first in range(0, len(missing), _HEADINGS_A_CALL):
            part = missing[first : first + _HEADINGS_A_CALL]
            encoder = self._network.encoder
            for key, states in zip(part, encoder(encoder.frozen([ids for _, ids in part])), strict=True):
                found[key] = fresh = states.half().cpu().numpy()
                stored.put_array(key, fresh)
        return [torch.tensor(found[key], dtype=torch.float32, device=device()) for key in keys]

    def prepare(self, questions: Sequence[str]) -> None:
        """Encode many questions together, which is several times faster than as each is read."""
        distinct = list(dict.fromkeys(questions))
        for first in range(0, len(distinct), _HEADINGS_A_CALL):
            self._encode(
                [self._network.question_tokens(each).ids for each in distinct[first : first + _HEADINGS_A_CALL]]
            )

    def _read(self, question: str) -> Reading:
        tokens = self._network.question_tokens(question)
        encoded = self._network.read([question], self._encode([tokens.ids]))
        tags = np.tile(np.eye(len(Tag))[Tag.OTHER], (len(question), 1))
        leaning = encoded.tags.new_tensor([_TOWARD_A_THING * (tag == Tag.THING) for tag in Tag])
        for (start, end), own in zip(tokens.offsets, _probabilities(encoded.tags + leaning), strict=True):
            tags[start:end] = own
        source, operation = _probabilities(encoded.source), _probabilities(encoded.operation)
        of_all, negated, two_parts = torch.cat([encoded.of_all, encoded.negated, encoded.two_parts]).sigmoid().tolist()
        return Reading(question, source, operation, of_all, negated, two_parts, tags, tokens.offsets, encoded)

    def match(self, reading: Reading, headings: Sequence[Heading]) -> Scores:
        known = {heading: self._headings[heading] for heading in headings if heading in self._headings}
        missing = [heading for heading in headings if heading not in known]
        known.update(zip(missing, self._encode(list(map(self._network.heading_tokens, missing))), strict=True))
        self._headings.update(known)
        matches = self._network.match(reading.encoded, headings, [known[heading] for heading in headings])
        scores = Scores(*map(_probabilities, matches))
        likely = np.maximum(scores.target[: len(headings)], scores.filter[: len(headings)]) > _LEAST_FLAG
        likely |= [header_share(reading.question, heading) == 1 for heading in headings]
        if flags := [at for at in np.flatnonzero(likely).tolist() if headings[at].content == Content.FLAG]:
            pairs = self._encode([self._network.pair_tokens(reading.question, headings[at]) for at in flags])
            straight = self._network.polarity(pairs).sigmoid().cpu().numpy()
            scores.comparator[flags, Comparator.YES], scores.comparator[flags, Comparator.NO] = straight, 1 - straight
        return scores


def _probabilities(logits: Tensor) -> np.ndarray:
    return logits[0].softmax(-1).cpu().numpy().astype(np.float64)


@cache
def question_reader() -> QuestionReader:
    """The one reader. Its model is loaded at the first question."""
    return QuestionReader(WEIGHTS)
