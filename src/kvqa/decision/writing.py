"""Answers that are copied: the photo's text, a span of it, or its caption."""

import re
from collections.abc import Sequence
from statistics import fmean

from kvqa.decision.decision import Decision, best_candidates
from kvqa.decision.records import matching_choice
from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import SceneGraph
from kvqa.perception.lines import Line, sentences_of
from kvqa.querying.passages import Quote
from kvqa.text.words import answer_key, content_words, holds_words

# A description has a main sentence, and one for what that leaves out.
_MOST_OTHERS = 5
_FEW_WORDS = 8
# Nothing checks a caption, so it is given as neither sure nor a guess.
_UNCHECKED = 0.5


def says(sentence: str) -> Fact:
    return Fact("the photo", "says", sentence, "scene", "photo")


def where_printed(answer: str, printed: Sequence[str]) -> str | None:
    """The first of the photo's sentences that holds the answer's words."""
    return next((text for text in printed if holds_words(text, answer)), None)


def _copied(question: str, text: str, confidence: float, evidence: Sequence[Fact], scene: SceneGraph) -> Decision:
    candidates = best_candidates([(text, confidence)])
    return Decision(question, text, candidates[0].confidence, "scene", candidates, tuple(evidence), scene)


def is_scattered(printed: Sequence[str]) -> bool:
    """Whether the text is a few words here and there, as in a street, and no one label or page."""
    return len(printed) > 1 and len(" ".join(printed).split()) < _FEW_WORDS


def read_out(question: str, lines: Sequence[Line]) -> Decision:
    """All the text, in order."""
    printed, confidence = sentences_of(lines), fmean(line.confidence for line in lines)
    text = " ".join(each if re.search(r"[.!?:;,]$", each) else f"{each}." for each in printed[:-1])
    return _copied(question, f"{text} {printed[-1]}".strip(), confidence, list(map(says, printed)), SceneGraph())


def quoted(question: str, quote: Quote | None, choices: Sequence[str]) -> Decision | None:
    if not quote:
        return None
    text = matching_choice(quote.text, choices) if choices else quote.text
    return _copied(question, text, quote.probability, [says(quote.evidence.tail)], SceneGraph()) if text else None


def description(question: str, scene: SceneGraph) -> Decision:
    """The caption's first sentence, and the things that only its others name."""
    first = re.split(r"(?<=[.!?])\s+", scene.caption)[0]
    first = re.sub(r"(?i)^in (this|the) (image|picture|photo),? (we|I) can see ", "", first)
    named = set(answer_key(first).split())
    others = [name for name in scene.entities if not named & set(map(answer_key, content_words(name)))][:_MOST_OTHERS]
    listed = " and ".join(filter(None, [", ".join(others[:-1]), *others[-1:]]))
    text = first[:1].upper() + first[1:] + (f" Also in view: {listed}." if others else "")
    return _copied(question, text, _UNCHECKED, (), scene)
