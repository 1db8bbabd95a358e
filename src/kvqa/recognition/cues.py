"""What the words of a scene and a question say about which entity is meant."""

import re
from dataclasses import dataclass

from kvqa.graphs.scene import SceneGraph
from kvqa.recognition.portraits import Portrait, endings
from kvqa.text.words import STOP_WORDS, answer_key, classes, content_words, lemma, words

_POINTING = re.compile(r"\b(?:this|these|those)\s+(?=([\w\s'’-]+))", re.IGNORECASE)
# "Is this basil?" and "Is this basil or mint?" ask what the thing is; they do not tell.
_GUESSING = re.compile(r"^\W*(?:is|are)\s+\w+(?:(?:\s+\w+){1,2}\W*$|.*\bor\b)", re.IGNORECASE)
_QUOTED = re.compile(r'["“]([^"“”]+)["”]')
_WORDS_POINTED_AT = 5

# Log odds. A caption names a lookalike or a neighbour as readily as the thing itself; the user knows what they mean.
_NAME_SEEN, _KIND_SEEN, _UNSEEN, _LABEL_WORD = 1.5, 0.5, -0.5, 1.0
_NAME_POINTED_AT, _KIND_POINTED_AT, _WORD_POINTED_AT = 6.0, 2.5, 0.7
_MOST_LABEL_WORDS = 3


@dataclass(frozen=True)
class Cues:
    """Phrases in the form of `answer_key`."""

    seen: frozenset[str]
    """The scene's entities, and what they are cases of."""
    pointed_at: frozenset[str]
    """What follows "this" or "these" in the question."""
    label: frozenset[str]
    """Words that the caption must have read somewhere: those in quotes, and those in no dictionary."""

    @classmethod
    def read(cls, scene: SceneGraph, question: str) -> "Cues":
        seen = {ending for entity in scene.entities for ending in endings(answer_key(entity))}
        pointers = [] if _GUESSING.match(question) else _POINTING.findall(question)
        pointed_at = {ending for text in pointers for ending in _noun_phrases(text)}
        quoted = content_words(" ".join(_QUOTED.findall(scene.caption)))
        unknown = [word for word in content_words(scene.caption) if not classes(lemma(word))]
        label = answer_key(" ".join(quoted + unknown)).split()
        return cls(frozenset(seen), frozenset(pointed_at), frozenset(label))

    def names(self, portrait: Portrait) -> bool:
        """Whether the scene holds the entity by name, or the question points at it by name."""
        return not portrait.name_keys.isdisjoint(self.seen | self.pointed_at) or any(
            set(key.split()) <= self.label for key in portrait.name_keys
        )

    def suggests(self, portrait: Portrait) -> bool:
        """Whether the scene holds something of the entity's kind."""
        kinds = portrait.kind_keys.union(*map(endings, portrait.name_keys))
        return not kinds.isdisjoint(self.seen)

    def log_odds(self, portrait: Portrait) -> float:
        odds = _LABEL_WORD * min(len(self.label & portrait.phrases), _MOST_LABEL_WORDS)
        if portrait.name_keys & self.seen:
            odds += _NAME_SEEN
        elif self.seen:
            odds += _KIND_SEEN if self.suggests(portrait) else _UNSEEN
        if portrait.name_keys & self.pointed_at:
            return odds + _NAME_POINTED_AT
        if portrait.kind_keys & self.pointed_at:
            return odds + _KIND_POINTED_AT
        return odds + _WORD_POINTED_AT * bool(portrait.phrases & self.pointed_at)


def _noun_phrases(text: str) -> set[str]:
    """The readings of a text's first words as a noun phrase. In "tea pot cost", "tea" is not one of them."""
    run = []
    for word in words(text)[:_WORDS_POINTED_AT]:
        is_verb = classes(lemma(word)).startswith("v") and not word.endswith(("ing", "ed"))
        if word in STOP_WORDS or is_verb:
            break
        run.append(word)
    stops = [stop for stop in range(1, len(run)) if not classes(lemma(run[stop])).startswith("T")]
    return {ending for stop in [*stops, len(run)] for ending in endings(answer_key(" ".join(run[:stop])))}
