"""What an everyday question is after, and what it takes for granted: two heads on the question reader's states."""

import re
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cache, lru_cache
from itertools import groupby

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from kvqa.home import DATA
from kvqa.models.devices import device
from kvqa.models.mpnet import SIZE
from kvqa.querying.network import Pool, perceptron
from kvqa.querying.reader import QUESTIONS_KEPT, question_reader
from kvqa.text.names import Word, find_words
from kvqa.text.words import STOP_WORDS, classes, lemma

WEIGHTS = DATA / "intents.safetensors"
# A needless refusal costs less than a guess about a medicine, so a doubt is enough.
_MAY_BE_OF_HEALTH = 0.4
# Reading the photo's text only costs time.
_MAY_BE_PRINTED = 0.2
# A word that the lexicon knows as something visible is a premise from this probability on, and another from a half.
_MAY_BE_A_PREMISE = 0.02
# These replace the answer with something else, so they need to be sure.
_SURE = 0.7


class Intent(IntEnum):
    PLAIN = 0
    READ = auto()
    """All the text."""
    DESCRIBE = auto()
    PRINTED = auto()
    """One thing that is read and not seen, such as a price."""
    MEDICINE = auto()
    ALLERGY = auto()
    """Or a diet."""
    EDIBLE = auto()
    FOREIGN = auto()
    """Not in English."""


_OF_HEALTH = [Intent.MEDICINE, Intent.ALLERGY, Intent.EDIBLE]


@dataclass(frozen=True)
class Intention:
    intents: np.ndarray
    """The probability of each `Intent`."""
    premises: dict[str, float]
    """The words for what the question may take to be in the photo, each with the probability that it does."""
    is_about_writing: bool
    """Whether the photo's text is worth reading."""

    def is_to(self, intent: Intent) -> bool:
        return bool(self.intents[intent] > _SURE)

    @property
    def health(self) -> Intent | None:
        """Which kind of question it is, if a wrong guess could harm the asker."""
        own = self.intents[_OF_HEALTH]
        return _OF_HEALTH[own.argmax()] if own.sum() > _MAY_BE_OF_HEALTH else None


class IntentNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mean, self.focus = Pool().requires_grad_(False), Pool()
        self.intent, self.premise = perceptron(2 * SIZE, len(Intent)), perceptron(2 * SIZE, 1)

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """states: [Q, L, SIZE]. Gives logits: of the intents, [Q, len(Intent)], and of premises, [Q, L]."""
        intents = self.intent(torch.cat([self.mean(states, mask), self.focus(states, mask)], 1))
        # The token before tells "the dog" from "a dog".
        return intents, self.premise(4 * torch.cat([states, states.roll(1, 1)], 2))[..., 0]


@cache
def _network() -> IntentNetwork:
    network = IntentNetwork()
    network.load_state_dict(load_file(WEIGHTS))
    return network.to(device()).eval().requires_grad_(False)


@lru_cache(QUESTIONS_KEPT)
def intention(question: str) -> Intention:
    reading = question_reader().read(question)
    logits, marks = _network()(reading.encoded.states, reading.encoded.mask)
    intents = logits[0].softmax(0).cpu().numpy()
    marked = np.zeros(len(question))
    for (start, end), probability in zip(reading.offsets, marks[0].sigmoid().tolist(), strict=True):
        marked[start:end] = probability
    is_open = not (reading.is_test or reading.is_count)  # "no" and "0" are answers about what is absent

    def is_premise(word: Word) -> bool:
        is_visible = classes(lemma(word.text.lower()))[:1] in ("P", "T") and word.text.lower() not in STOP_WORDS
        return marked[word.start] > (_MAY_BE_A_PREMISE if is_visible and is_open else 0.5)

    premises = {}
    for span in (list(run) for is_one, run in groupby(find_words(question), is_premise) if is_one):
        for part in re.split(r"['’]s\b", question[span[0].start : span[-1].end].lower()):
            premises[part.strip()] = max(float(marked[word.start]) for word in span)
    return Intention(
        intents,
        {text: probability for text, probability in premises.items() if text},
        reading.is_about_writing or intents[[Intent.READ, Intent.PRINTED, *_OF_HEALTH]].sum() > _MAY_BE_PRINTED,
    )
