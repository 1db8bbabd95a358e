"""The concept graph over commonsense facts: linked entities, likely answers, and their best neighbours."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from kvqa.graphs.coupled import PRIOR_RANGE, ConceptGraph, Feature
from kvqa.graphs.scene import SceneGraph
from kvqa.knowledge.graph import Edges, Graph
from kvqa.models.encoders import TextEncoder
from kvqa.retrieval.linking import Link, link
from kvqa.retrieval.neighbours import best_neighbours
from kvqa.retrieval.prior import AnswerPrior
from kvqa.retrieval.relevance import FRAME_WORDS, Overlap, best_facts, salience
from kvqa.text.words import STOP_WORDS, answer_key, lemma, spoken, words

# Of the scene's terms, and of the question's. It bounds the work on a long question or a detector's long list.
_MOST_SEEDS = 40
# The logarithm of a large hub's degree, about 3,000, so that `Feature.DEGREE` runs from 0 to about 1.
_HUB_LOG_DEGREE = 8
# Keeps an unlikely answer apart from one that the prior does not know, which gets 0.
_LEAST_PRIOR = 0.02


@dataclass(frozen=True)
class Budget:
    """How many likely answers, neighbours and facts a graph keeps. More raise the ceiling, and the reasoner's time."""

    answers: int = 80
    one_hop: int = 72
    two_hops: int = 6
    facts: int = 240


def _scaled(log_probability: np.ndarray) -> np.ndarray:
    return np.maximum(1 + log_probability / PRIOR_RANGE, _LEAST_PRIOR)


class _Nodes:
    """Nodes by `answer_key`, so that a proposal, a likely answer and a concept that read alike are one candidate.

    Where several `proposed` texts share a key, as B+ and B- do, the spelling matters, and only equal texts are one.
    """

    def __init__(self, proposed: Sequence[str]) -> None:
        self.contested = {key for key, count in Counter(map(answer_key, set(proposed))).items() if count > 1}
        self.texts: list[str] = []
        self.of_term: dict[int, int] = {}
        self._numbers: dict[tuple[str, str], int] = {}

    def add(self, texts: Sequence[str], ids: Sequence[int]) -> list[int]:
        added = []
        for text, id_ in zip(texts, ids, strict=True):
            key = answer_key(text)
            number = self._numbers.setdefault((key, text if key in self.contested else ""), len(self.texts))
            if number == len(self.texts):
                self.texts.append(text)
            if id_:
                self.of_term.setdefault(id_, number)
            added.append(number)
        return added


class ConceptBuilder:
    """Nothing here sees a label: a graph follows from the question, the scene, the proposals and the prior."""

    def __init__(self, graph: Graph, prior: AnswerPrior, encoder: TextEncoder, budget: Budget | None = None) -> None:
        self._graph, self._prior, self._encoder, self._budget = graph, prior, encoder, budget or Budget()
        self._answer_ids = self._find(prior.answers)
        self._answer_order = np.argsort(self._answer_ids)
        self._relations = encoder([spoken(relation) for relation in graph.relations]).astype(np.float32)

    def build(self, question: str, scene: SceneGraph, proposed: Sequence[str] = ()) -> ConceptGraph:
        """Each of the `proposed` texts, which are the choices or the vision model's answers, is a node as it stands."""
        graph, budget = self._graph, self._budget
        prior = self._prior.rank(self._encoder, question, scene)
        asked, *mentioned = link(graph, [question, *scene.entities], nested=True)
        seen, named = _seen_terms(mentioned), _named_terms(question, asked)
        overlap, fit = Overlap(question), self._relations @ self._encoder([question])[0].astype(np.float32)
        neighbours = best_neighbours(
            graph,
            seen,
            named,
            prior=partial(self._prior_of, prior),
            overlap=overlap,
            fit=fit,
            one_hop=budget.one_hop,
            two_hops=budget.two_hops,
        )

        nodes = _Nodes(proposed)
        nodes.add(proposed, self._find(proposed, as_written=nodes.contested).tolist())
        likely = np.argsort(-prior, kind="stable")[: budget.answers]
        nodes.add([self._prior.answers[at] for at in likely], self._answer_ids[likely].tolist())
        terms = np.concatenate([np.array(list(named | seen), np.uint64), neighbours.near, neighbours.far])
        nodes.add(graph.labels(terms).to_pylist(), terms.tolist())
        mediums = {}
        for entity, hits in zip(scene.entities, mentioned, strict=True):
            longest = sorted(hits, key=lambda hit: (hit.start - hit.stop, -hit.stop))
            linked = [nodes.of_term[hit.id] for hit in longest if hit.id in seen]
            mediums[entity] = (linked or nodes.add([entity], [0]))[0]

        ids, numbers = np.array(list(nodes.of_term), np.uint64), np.array(list(nodes.of_term.values()), np.int64)
        features = np.zeros((len(nodes.texts), len(Feature)), np.float32)
        shown = np.array([*map(nodes.of_term.get, seen), *mediums.values()], np.int64)
        np.maximum.at(features[:, Feature.SEEN], shown, [*seen.values(), *salience(len(scene.entities))])
        features[[nodes.of_term[id_] for id_ in named], Feature.NAMED] = 1
        features[numbers[np.isin(ids, neighbours.adjacent)], Feature.ONE_HOP] = 1
        features[numbers[np.isin(ids, neighbours.far)], Feature.TWO_HOPS] = 1
        np.maximum.at(features[:, Feature.DEGREE], numbers, np.log1p(graph.degrees(ids)) / _HUB_LOG_DEGREE)
        places = np.array([self._prior.index.get(answer_key(text), -1) for text in nodes.texts], np.int64)
        features[places >= 0, Feature.PRIOR] = _scaled(prior[places[places >= 0]])

        edges = _between_nodes(graph, ids, numbers)
        said = overlap(pa.array(nodes.texts, pa.string()))
        kept = edges[best_facts(edges, features, said, fit, neighbours.leading)[: budget.facts]]
        return ConceptGraph(
            nodes=nodes.texts,
            features=features,
            heads=kept.head,
            tails=kept.tail,
            relations=[graph.relations[number] for number in kept.relation.tolist()],
            weights=kept.weight,
            refs=kept.ref,
            cite=graph.facts,
            mediums=mediums,
        )

    def _find(self, texts: Sequence[str], as_written: Collection[str] = ()) -> np.ndarray:
        """Each text's term, or else its lemma's, unless that is among the keys `as_written`."""
        lemmas = [text if answer_key(text) in as_written else answer_key(text) for text in texts]
        written = self._graph.find(texts)
        return np.where(written != 0, written, self._graph.find(lemmas))

    def _prior_of(self, prior: np.ndarray, ids: np.ndarray) -> np.ndarray:
        if not len(prior):
            return np.zeros(len(ids))
        places = self._answer_ids.searchsorted(ids, sorter=self._answer_order)
        answers = self._answer_order[np.minimum(places, len(prior) - 1)]
        return np.where(self._answer_ids[answers] == ids, _scaled(prior[answers]), 0)


def _seen_terms(mentioned: Sequence[Sequence[Link]]) -> dict[int, float]:
    """The terms in the scene's entities, each with the salience of the first entity that holds it."""
    saliences = salience(len(mentioned))
    seen = {hit.id: saliences[at] for at, hits in reversed(list(enumerate(mentioned))) for hit in hits}
    return dict(sorted(seen.items(), key=lambda item: -item[1])[:_MOST_SEEDS])


def _named_terms(question: str, hits: Sequence[Link]) -> dict[int, int]:
    """The terms of the question's topic, each with its number of words."""
    said = [lemma(word) for word in words(question)]
    topical = [hit for hit in hits if set(said[hit.start : hit.stop]) - FRAME_WORDS - STOP_WORDS]
    return {hit.id: hit.stop - hit.start for hit in topical[:_MOST_SEEDS]}


def _between_nodes(graph: Graph, ids: np.ndarray, numbers: np.ndarray) -> Edges:
    """The facts among the terms `ids`, with the `numbers` of their nodes as their ends."""
    edges, order = graph.between(ids), np.argsort(ids)
    heads, tails = (numbers[order[ids[order].searchsorted(ends)]] for ends in (edges.head, edges.tail))
    return replace(edges, head=heads, tail=tails)
