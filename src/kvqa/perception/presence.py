"""Whether the things that a question takes for granted are in the photo."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kvqa.graphs.scene import SceneGraph
from kvqa.models.devices import small_work
from kvqa.models.encoders import text_encoder
from kvqa.models.protocols import Prompt, Reply
from kvqa.perception.embeddings import Embedder
from kvqa.perception.observer import Observer
from kvqa.perception.photos import Photo
from kvqa.perception.visible import visibility
from kvqa.text.words import answer_key, holds_words, lemma

_PRONOUNS = {"he", "him", "his", "she", "her", "hers"}
# Bounds the work on a long question.
_MOST_ASKED = 3
# The log odds of a plain yes or no, from a model that gives no probabilities.
_UNSCORED = 2.0


class Doubt(NamedTuple):
    thing: str
    log_odds: float
    """Of the vision model's saying that it is there."""
    visible: float
    """See `visibility`."""
    like_scene: float
    """Its cosine with the nearest thing in the caption."""
    topical: float
    """The cosine of the whole question with the caption."""


def _prompt(thing: str, can_score: bool) -> Prompt:
    last = thing.split()[-1]
    is_plural = last.endswith(("s", "men", "ren", "ple")) and (lemma(last) != last or last == "people")
    asked = f"Are there any {thing}" if is_plural else f"Is there a{'n' * (thing[0] in 'aeiou')} {thing}"
    return Prompt(f"{asked} in the image?\nAnswer yes or no.", 4, options=("Yes", "No") * can_score)


def _log_odds(replies: Sequence[Reply]) -> float:
    if len(replies) == 2:
        return (replies[0].log_probability or 0) - (replies[1].log_probability or 0)
    return -_UNSCORED if replies and answer_key(replies[0].text).split()[:1] == ["no"] else _UNSCORED


def doubts(
    observer: Observer,
    embedder: Embedder,
    photo: Photo,
    scene: SceneGraph,
    question: str,
    premises: Mapping[str, float],
) -> list[Doubt]:
    """The image models are asked about each thing that the caption did not name, the likeliest premises first."""
    things = {"person" if premise in _PRONOUNS else premise: assumed for premise, assumed in premises.items()}
    unnamed = [
        thing
        for thing in sorted(things, key=lambda one: -things[one])
        if not any(holds_words(entity, thing) for entity in scene.entities)
    ][:_MOST_ASKED]
    if not unnamed:
        return []
    (replies,) = observer.reply([photo], [[_prompt(thing, observer.model.can_score) for thing in unnamed]])
    with small_work():
        vectors = text_encoder()([question, scene.caption, *unnamed, *scene.entities]).astype(np.float32)
        (asked, said), named, shown = np.split(vectors, [2, 2 + len(unnamed)])
        measures = visibility(embedder.siglip(photo), unnamed).tolist(), (named @ shown.T).max(1, initial=0).tolist()
    found = zip(unnamed, map(_log_odds, replies), *measures, strict=True)
    return [Doubt(thing, odds, visible, like, float(asked @ said)) for thing, odds, visible, like in found]
