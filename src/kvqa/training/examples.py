"""Training examples: a question's graphs, built with no sight of its label, and then the label laid over them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kvqa.graphs.coupled import CoupledGraphs
from kvqa.graphs.scene import SceneGraph
from kvqa.knowledge.graph import Graph
from kvqa.models.encoders import TextEncoder
from kvqa.querying.reader import question_reader
from kvqa.reasoning.encoding import Encoded, encode
from kvqa.retrieval.concepts import ConceptBuilder
from kvqa.retrieval.prior import AnswerPrior
from kvqa.retrieval.ranker import FactRanker
from kvqa.text.words import answer_key
from kvqa.training.negations import GeneratedQuestion


@dataclass(frozen=True)
class Example:
    encoded: Encoded
    scores: np.ndarray
    """[N]: what each node would score as the answer."""
    any_of: bool = False
    """See `Targets.any_of`."""


def answer_scores(texts: Sequence[str], answers: Mapping[str, float]) -> np.ndarray:
    by_key = {answer_key(text): score for text, score in sorted(answers.items(), key=lambda item: item[1])}
    return np.array([by_key.get(answer_key(text), 0) for text in texts], np.float32)


def build_example(
    builder: ConceptBuilder,
    encoder: TextEncoder,
    question: str,
    scene: SceneGraph,
    answers: Mapping[str, float],
    proposed: Sequence[str] = (),
) -> Example:
    concepts = builder.build(question, scene, proposed)
    graphs = CoupledGraphs(question, scene, concepts, negated=question_reader().read(question).is_negated)
    return Example(encode(graphs, encoder), answer_scores(concepts.nodes, answers))


def generated_example(
    question: GeneratedQuestion, prior: AnswerPrior, ranker: FactRanker, encoder: TextEncoder
) -> Example:
    """A generated question over its own small graph."""
    builder = ConceptBuilder(Graph.from_facts(question.facts, "generated"), prior, ranker, encoder)
    example = build_example(builder, encoder, question.text, question.scene, dict.fromkeys(question.answers, 1.0))
    return replace(example, any_of=True)
