"""The vision model's own top answers."""

from collections.abc import Sequence
from itertools import chain
from math import exp
from string import ascii_uppercase

from kvqa.graphs.scene import Proposal
from kvqa.models.protocols import Prompt, Reply
from kvqa.perception.observer import Observer
from kvqa.perception.photos import Photo
from kvqa.text.words import answer_key

# What a reply counts for when the back end gives no probability.
_UNTOLD = 0.5
# Characters of a photo's text that go into a prompt.
_MOST_PRINTED = 160


def question_prompt(question: str, choices: Sequence[str] = (), can_score: bool = True) -> Prompt:
    if not choices:
        return Prompt(f"{question}\nGive a very brief answer.", max_tokens=12, replies=12)
    letters = tuple(ascii_uppercase[: len(choices)])
    listed = "\n".join(f"{letter}. {choice}" for letter, choice in zip(letters, choices, strict=True))
    text = f"Question: {question}\nChoices:\n{listed}\nAnswer with the letter."
    return Prompt(text, start="Answer:", options=letters) if can_score else Prompt(text, max_tokens=4)


def _after_text(question: str, printed: Sequence[str]) -> str:
    """One tile is too coarse for small print, so the model is told what the text reader found."""
    return f"Text in the image: {' '.join(printed)[:_MOST_PRINTED]}\n{question}" if printed else question


def propose(
    observer: Observer,
    photos: Sequence[Photo],
    questions: Sequence[str],
    choices: Sequence[Sequence[str]],
    printed: Sequence[Sequence[str]],
) -> list[tuple[Proposal, ...]]:
    """Each question's proposals. The first is the model's greedy answer, or its pick among the choices.

    Told the text, a small model reads more but knows less. So an open question is put both ways, and each counts half.
    """
    prompts = []
    for question, own, text in zip(questions, choices, printed, strict=True):
        both = text and not own and not observer.model.follows_formats
        wordings = [_after_text(question, text), *([question] if both else [])]
        prompts.append([question_prompt(wording, own, observer.model.can_score) for wording in wordings])
    pairs = zip(observer.reply(photos, prompts), choices, strict=True)
    return [_picks(ways[0], own) if own else merge(list(chain(*ways)), 1 / len(ways)) for ways, own in pairs]


def _probability(reply: Reply) -> float:
    return _UNTOLD if reply.log_probability is None else exp(reply.log_probability)


def merge(replies: Sequence[Reply], share: float = 1) -> tuple[Proposal, ...]:
    """Add up the spellings of one answer, under the first of them."""
    merged: dict[str, Proposal] = {}
    for reply in replies:
        if text := reply.text.removeprefix("Answer:").strip().rstrip(".").lower():
            first = merged.get(answer_key(text), Proposal(text, 0.0))
            merged[answer_key(text)] = Proposal(first.text, min(first.probability + share * _probability(reply), 1.0))
    return tuple(merged.values())


def _picks(replies: Sequence[Reply], choices: Sequence[str]) -> tuple[Proposal, ...]:
    by_letter = {reply.text.strip("(* ")[:1].upper(): _probability(reply) for reply in replies}
    picks = [
        Proposal(choice, by_letter.get(letter, 0.0)) for letter, choice in zip(ascii_uppercase, choices, strict=False)
    ]
    return tuple(sorted(picks, key=lambda pick: -pick.probability))
