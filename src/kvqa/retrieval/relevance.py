"""How much terms and facts have to do with a question and its scene, judged without embedding any of them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kvqa.graphs.coupled import Feature
from kvqa.knowledge.graph import Edges
from kvqa.text.words import STOP_WORDS, content_words, lemma

FRAME_WORDS = frozenset({"object", "thing", "item", "use", "find", "found", "belong", "visible", "show", "see", "tell"})
"""They make a sentence a question about a photo, and say nothing of its topic."""
# Words that begin with the same letters count as one word.
_PREFIX = 4
_STOP_WORDS = pa.array(sorted(STOP_WORDS))
# Added to counts of words, so that two of two asked count for more than one of one.
_SMOOTHING = 0.5
# Captions and detectors name the main things first. Salience has halved after this many entities.
_HALF_SALIENCE = 8

# The rest weigh a fact's relevance. They are not fitted, and the shipped reasoners were trained on graphs cut by them.
# An end that is asked about ties a fact to the question more firmly than one that is seen, which counts 1.
_ASKED = 1.5
# A mere neighbour of either ties it a little.
_ADJACENT = 0.1
# A tie is multiplied by this less the end's `Feature.DEGREE`, so that hubs yield to rarer terms.
_RARITY = 1.5
# The largest degree that counts there, so that a hub keeps a fifth of its tie.
_HIGHEST_DEGREE = 1.2
# Something seen is half as plausible an answer as the prior's surest.
_SEEN_ANSWER = 0.5
# Any node may be the answer.
_ANY_ANSWER = 0.4
# Relevance grows by e to this multiple of the relation's cosine with the question.
_RELATION = 2
# Larger than other facts' relevance, so that a neighbour keeps the fact that brought it in.
_LEADING = 10
# Below this, neither end has much to do with the question.
_LEAST_RELEVANCE = 0.1


def salience(count: int) -> np.ndarray:
    """[count]: of a scene's entities in their order, in (0, 1]."""
    return 1 / (1 + np.arange(count) / _HALF_SALIENCE)


class Overlap:
    """How much of a label a question holds, from 0 to 1; more words count for more."""

    def __init__(self, question: str) -> None:
        topic = [word for word in content_words(question) if lemma(word) not in FRAME_WORDS]
        self._asked = pa.array([form[:_PREFIX] for word in topic for form in (word, lemma(word))], pa.string())

    def __call__(self, labels: pa.Array) -> np.ndarray:
        split = pc.ascii_split_whitespace(pc.utf8_lower(labels))
        flat, owners = pc.list_flatten(split), pc.list_parent_indices(split).to_numpy()
        content = ~pc.is_in(flat, _STOP_WORDS).to_numpy(zero_copy_only=False)
        shared = pc.is_in(pc.utf8_slice_codeunits(flat, 0, _PREFIX), self._asked).to_numpy(zero_copy_only=False)
        found, size = (np.bincount(owners, counted, len(labels)) for counted in (shared & content, content))
        return found / np.sqrt((size + _SMOOTHING) * (found + _SMOOTHING))


def best_facts(
    edges: Edges, features: np.ndarray, overlap: np.ndarray, fit: np.ndarray, leading: np.ndarray
) -> np.ndarray:
    """The places of the facts that tie a plausible answer to what is asked or seen, best first.

    The facts' ends index `features` and `overlap`, and their relations index `fit`. `leading` holds facts to keep.
    """
    heads, tails = edges.head, edges.tail
    tie = np.maximum(features[:, Feature.NAMED], overlap) * _ASKED + features[:, Feature.SEEN]
    tie += _ADJACENT * features[:, Feature.ONE_HOP]
    tie *= _RARITY - np.minimum(features[:, Feature.DEGREE], _HIGHEST_DEGREE)
    answer = features[:, Feature.PRIOR] + _SEEN_ANSWER * features[:, Feature.SEEN] + _ANY_ANSWER
    relevance = np.maximum(tie[heads] * answer[tails], tie[tails] * answer[heads])
    relevance = relevance * np.exp(_RELATION * fit[edges.relation]) + _LEADING * np.isin(edges.ref, leading)
    relevance[heads == tails] = 0
    # Of facts that say the same, the first stands for all.
    _, first, same = np.unique((edges.relation * len(features) + heads) * len(features) + tails, True, True)
    np.maximum.at(relevance, first[same], relevance.copy())
    ranked = first[np.argsort(-relevance[first], kind="stable")]
    return ranked[relevance[ranked] > _LEAST_RELEVANCE]
