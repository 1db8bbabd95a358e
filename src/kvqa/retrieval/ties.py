"""The facts at an answer, and how each ties it to the photo and the question. No reasoner has a say in this."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import SceneGraph
from kvqa.knowledge.graph import Edges
from kvqa.models.encoders import text_encoder
from kvqa.retrieval.concepts import ConceptBuilder
from kvqa.retrieval.ranker import TermSignal
from kvqa.retrieval.topic import Topic
from kvqa.text.relations import in_words
from kvqa.text.words import answer_key

# The heaviest facts that are read at the answer, in each direction, and how many of the best are looked at.
_FACTS_READ = 100
_MOST_TIES = 8


class Tie(NamedTuple):
    """A fact with the answer at one end."""

    fact: Fact
    other: str
    """Its other end."""
    answer_is_head: bool
    answer_seen: str
    """The scene's entity that the answer is, if any."""
    other_seen: str
    """The one that the other end is."""
    other_mentions: str
    """Or one that it mentions, as "ride a bike" does."""
    share: float
    """The probability that this fact, of all, leads to the answer: the mean of the ranker's and the reranker's."""
    asked: float
    """How much of the question its other end covers."""
    closeness: float
    """The cosine of the fact, in words, with the question."""
    siblings: int
    """How many terms have the same fact, as hundreds are a kind of animal."""
    fits_rival: bool
    """Whether a rival answer has the same fact."""


def _entity(text: str, scene: SceneGraph, anywhere: bool = False) -> str:
    """The first entity that has the text for its name or its noun; or `anywhere` among the text's words."""
    key = answer_key(text)
    said = {key, *(key.split() if anywhere else ())}
    return next((name for name in scene.entities if said & {answer_key(name), *answer_key(name).split()[-1:]}), "")


def _best_facts(builder: ConceptBuilder, topic: Topic, term: np.uint64) -> tuple[Edges, np.ndarray]:
    """The facts at a term that the ranker finds likeliest to lead to it, and their probabilities among all facts."""
    terms = np.array([term])
    edges = Edges.joined([topic.facts(terms), builder.graph.around(terms, _FACTS_READ)])
    edges = edges.distinct()
    leads = np.stack([edges.head, edges.tail]) == term
    first, second = ((np.exp(each.relevance) * leads).sum(0) for each in builder.ranking.rank_twice(topic, edges, term))
    best = np.argsort(-second)[: min(_MOST_TIES, np.count_nonzero(second))]
    # The reranker often gives one fact nearly everything, which would hide the others that bear on the question.
    return edges[best], (first[best] + second[best]) / 2


def ties(builder: ConceptBuilder, question: str, scene: SceneGraph, answer: str, rivals: Sequence[str]) -> list[Tie]:
    """Best first. The whole store is searched, so an answer that was in no graph has its facts too."""
    graph, terms = builder.graph, builder.find([answer, *rivals])
    if not terms[0]:
        return []
    topic, others = builder.topic(question, scene)[0].favouring(terms[0]), terms[terms != terms[0]]
    edges, shares = _best_facts(builder, topic, terms[0])
    facts, is_head = graph.facts(edges.ref), edges.head == terms[0]
    ends = np.where(is_head, edges.tail, edges.head)
    distinct, end = np.unique(ends, return_inverse=True)
    covered = topic.describe(distinct)[end, TermSignal.COVERS]
    worded = [f"{fact.head} {in_words(fact.relation)} {fact.tail}" for fact in facts]
    asked, *said = text_encoder()([question, *worded]).astype(np.float32)
    around, among = graph.around(ends, _FACTS_READ), graph.between(np.concatenate([others, ends]))
    alike = (around.relation == edges.relation[around.anchor]) & (around.outgoing != is_head[around.anchor])
    siblings = np.bincount(around.anchor[alike], minlength=len(ends))
    found: dict[tuple[str, str], Tie] = {}
    for at, fact in enumerate(facts):
        near, far, other = (among.head, among.tail, fact.tail) if is_head[at] else (among.tail, among.head, fact.head)
        shared = (far == ends[at]) & (among.relation == edges.relation[at]) & np.isin(near, others)
        tie = Tie(
            fact,
            other,
            answer_is_head=bool(is_head[at]),
            answer_seen=_entity(answer, scene),
            other_seen=_entity(other, scene),
            other_mentions=_entity(other, scene, anywhere=True),
            share=float(shares[at]),
            asked=float(covered[at]),
            closeness=float(asked @ said[at]),
            siblings=int(siblings[at]),
            fits_rival=bool(shared.any()),
        )
        found.setdefault((fact.relation, answer_key(other)), tie)
    return list(found.values())
