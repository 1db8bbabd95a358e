"""What the question's words for a thing, such as "this spoon" or "the one on the left", say about which it is."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from kvqa.recognition.descriptions import Description
from kvqa.recognition.taxonomy import taxonomy
from kvqa.text.names import name_words, word_key
from kvqa.text.words import STOP_WORDS, answer_key


class Position(NamedTuple):
    axis: int
    """0 is across the photo, and 1 down it."""
    place: int | None
    """Among the things along that axis, as an index: 0 is the first and -1 the last. None is the middle."""


# Parsed by code, as units are: sentence embeddings take "right-hand" for "left".
_POSITIONS = {
    r"left(?:most|hand)?": Position(0, 0),
    r"right(?:most|hand)?(?! (?:here|there|now|in|at|by|behind|next)\b)": Position(0, -1),
    r"(?<!this )(?<!tank )top(?:most)?|upper(?:most)?|above": Position(1, 0),
    r"bottom(?:most)?|lower|lowest|below|underneath": Position(1, -1),
    r"middle|cent(?:re|er|ral)": Position(0, None),
}
_PLACEHOLDERS = {"thing", "things", "ones", "item", "object", "hand", "side"}
_ORDINALS = ("second", "third", "fourth", "fifth")

# Log odds, which are set and not fitted. The user knows what they mean, but "this truck" may be the cement mixer.
NAMED = 6.0
"""The words are the record's name or kind, or a synonym."""
RELATED = 1.5
"""They share a word with it, or name a wider or narrower kind."""
_GENERAL = 60  # a noun with more related labels than this, like "device" or "dish", tells nothing
_NARROW = 20  # and one with more than this, like "truck" or "appliance", is used too loosely to rule a thing out


@dataclass(frozen=True)
class Pointer:
    position: Position | None
    words: tuple[str, ...]
    """Those that describe the thing."""
    noun: str
    """The taxonomy's noun for the thing, if the words hold one."""

    @classmethod
    def read(cls, text: str) -> "Pointer":
        plain = " ".join(name_words(text))
        matches = [(match, at) for words, at in _POSITIONS.items() if (match := re.search(rf"\b(?:{words})\b", plain))]
        match, position = min(matches, key=lambda pair: pair[0].start(), default=(None, None))
        steps = next((steps for steps, word in enumerate(_ORDINALS, 1) if word in plain.split()), 0)
        if position and position.place is not None:
            position = position._replace(place=-1 - steps if position.place else steps)
        rest = plain.replace(match[0], "", 1) if match else plain
        words = tuple(word for word in rest.split() if word not in STOP_WORDS | _PLACEHOLDERS)
        return cls(position, words, next(iter(taxonomy().nouns(" ".join(words))), "") if words else "")

    def log_odds(self, description: Description) -> float:
        """How much the words speak for that record."""
        if not self.words:
            return 0.0
        known, said = taxonomy(), set(map(word_key, self.words))
        texts = [text for text in (*description.names, *description.prompts[:1], description.kind) if text]
        written = [set(map(word_key, name_words(text))) for text in texts]
        if any(words and words <= said or (len(said) > 1 and said <= words) for words in written):
            return NAMED
        if self.noun and any(known.are_synonyms(self.noun, answer_key(text)) for text in texts):
            return NAMED
        return RELATED * (
            any(said & words for words in written) + (self._has_at_most(_GENERAL) and self._is_related(description))
        )

    def rules_out(self, description: Description) -> bool:
        """Whether it names another kind of thing: a spoon is no cup. A carton may well be juice."""
        if not (self._has_at_most(_NARROW) and description.nouns) or self.log_odds(description):
            return False
        return taxonomy().realm(self.noun) == taxonomy().realm(description.nouns[0])

    def _has_at_most(self, labels: int) -> bool:
        return bool(self.noun) and len(taxonomy().related_labels(self.noun)) <= labels

    def _is_related(self, description: Description) -> bool:
        return any(taxonomy().are_related(self.noun, noun) for noun in description.nouns)
