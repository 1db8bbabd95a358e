"""The vision model's own top answers, and its opinion of others."""

from collections.abc import Sequence
from math import exp
from string import ascii_uppercase

from kvqa.graphs.scene import Proposal
from kvqa.models.protocols import Prompt, Reply
from kvqa.perception.observer import Observer
from kvqa.perception.photos import Photo
from kvqa.text.words import answer_key

# What a reply counts for when the back end gives no probability.
_UNTOLD = 0.5


def question_prompt(question: str, choices: Sequence[str] = (), can_score: bool = True) -> Prompt:
    if not choices:
        return Prompt(f"{question}\nGive a very brief answer.", max_tokens=12, replies=12)
    letters = tuple(ascii_uppercase[: len(choices)])
    listed = "\n".join(f"{letter}. {choice}" for letter, choice in zip(letters, choices, strict=True))
    text = f"Question: {question}\nChoices:\n{listed}\nAnswer with the letter."
    return Prompt(text, start="Answer:", options=letters) if can_score else Prompt(text, max_tokens=4)


def propose(
    observer: Observer,
    photos: Sequence[Photo],
    questions: Sequence[str],
    choices: Sequence[Sequence[str]],
    tiled: Sequence[bool],
) -> list[tuple[Proposal, ...]]:
    """Each question's proposals. The first is the model's greedy answer, or its pick among the choices.

    `tiled` says which photos are seen in five tiles, which takes longer than all the rest of a new photo.
    """
    prompts = [[question_prompt(*asked, observer.model.can_score)] for asked in zip(questions, choices, strict=True)]
    replies: dict[int, list[list[Reply]]] = {}
    for in_tiles in (False, True):
        group = [at for at, own in enumerate(tiled) if own == in_tiles]
        found = observer.reply([photos[at] for at in group], [prompts[at] for at in group], in_tiles)
        replies.update(zip(group, found, strict=True))
    return [_picks(replies[at][0], own) if own else merge(replies[at][0]) for at, own in enumerate(choices)]


def rescore(
    observer: Observer, photo: Photo, question: str, candidates: Sequence[str], tiled: bool = False
) -> list[float] | None:
    """Each candidate's log-probability as the end of a sentence, which errs differently from a brief answer."""
    if not observer.model.can_score:
        return None
    start = "Based on the image and common sense, the most likely answer is"
    prompt = Prompt(question, start=start, options=tuple(f"{candidate}." for candidate in candidates))
    ((replies,),) = observer.reply([photo], [[prompt]], tiled)
    return [reply.log_probability or 0.0 for reply in replies]


def _probability(reply: Reply) -> float:
    return _UNTOLD if reply.log_probability is None else exp(reply.log_probability)


def merge(replies: Sequence[Reply]) -> tuple[Proposal, ...]:
    """Add up the spellings of one answer, under the first of them."""
    merged: dict[str, Proposal] = {}
    for reply in replies:
        if text := reply.text.removeprefix("Answer:").strip().rstrip(".").lower():
            first = merged.get(answer_key(text), Proposal(text, 0.0))
            merged[answer_key(text)] = Proposal(first.text, min(first.probability + _probability(reply), 1.0))
    return tuple(merged.values())


def _picks(replies: Sequence[Reply], choices: Sequence[str]) -> tuple[Proposal, ...]:
    by_letter = {reply.text.strip("(* ")[:1].upper(): _probability(reply) for reply in replies}
    picks = [
        Proposal(choice, by_letter.get(letter, 0.0)) for letter, choice in zip(ascii_uppercase, choices, strict=False)
    ]
    return tuple(sorted(picks, key=lambda pick: -pick.probability))
