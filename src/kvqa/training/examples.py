"""Training examples: a question's graphs, built with no sight of its label, and then the label laid over them."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kvqa.graphs.coupled import ConceptGraph, CoupledGraphs, Feature
from kvqa.graphs.scene import SceneGraph, Triple
from kvqa.knowledge.base import Graph
from kvqa.models.encoders import TextEncoder
from kvqa.models.matching import matcher
from kvqa.reasoning.encoding import Encoded, encode
from kvqa.retrieval.concepts import ConceptBuilder
from kvqa.retrieval.prior import AnswerPrior
from kvqa.retrieval.rows import RowBuilder
from kvqa.text.words import answer_key
from kvqa.training.generated import GeneratedQuestion


@dataclass(frozen=True)
class Example:
    encoded: Encoded
    scores: np.ndarray
    """[N]: what each node would score as the answer."""
    any_of: bool = False


def node_scores(concepts: ConceptGraph, answers: Mapping[str, float]) -> np.ndarray:
    by_key = {answer_key(text): score for text, score in sorted(answers.items(), key=lambda item: item[1])}
    return np.array([by_key.get(answer_key(node), 0) for node in concepts.nodes], np.float32)


def open_example(
    builder: ConceptBuilder, encoder: TextEncoder, question: str, scene: SceneGraph, answers: Mapping[str, float]
) -> Example:
    concepts = builder.build(question, scene)
    return Example(encode(CoupledGraphs(question, scene, concepts), encoder), node_scores(concepts, answers))


def row_example(
    graphs: CoupledGraphs,
    encoder: TextEncoder,
    answers: Sequence[str],
    path: Sequence[Triple] = (),
    visible: bool = False,
) -> Example:
    """Right is to look, to decline when there are no answers, or else a cell that holds one (on `path`, if given)."""
    concepts = graphs.concepts
    if visible or not answers:
        scores = concepts.features[:, Feature.LOOK if visible else Feature.NOTHING].copy()
    else:
        scores = node_scores(concepts, dict.fromkeys(answers, 1.0))
        wanted = [triple.relation for triple in path]
        for node in np.flatnonzero(scores).tolist() if path else ():
            scores[node] = [concepts.relations[edge] for edge in concepts.paths.get(node, ())] == wanted
    return Example(encode(graphs, encoder), scores, any_of=True)


class _WideTable(Graph):
    """Generated facts as a wide table, whose rows know their columns."""

    def __init__(self, made: GeneratedQuestion) -> None:
        super().__init__(Graph.from_facts(made.facts, "generated").segments)
        self._rows = set(self.find([made.subject or "", made.named or "", *made.lookalikes]).tolist())
        self._columns = list(made.columns)

    def columns(self, id_: int) -> list[str]:
        return self._columns if id_ in self._rows else []


def _vary(made: GeneratedQuestion, rng: random.Random) -> GeneratedQuestion:
    """Put into the scene what real captions put there: a lookalike's name, or the thing that the question names."""
    extra = made.named or (rng.choice(made.lookalikes) if made.lookalikes and made.subject else None)
    if extra is None or rng.random() > (0.5 if made.named else 0.2):
        return made
    entities = list(made.scene.entities)
    entities.insert(rng.randrange(len(entities) + 1), extra)
    return replace(made, scene=replace(made.scene, entities=tuple(entities)))


def table_example(made: GeneratedQuestion, encoder: TextEncoder) -> Example:
    """Most tables are wide; in the others, as in a triple table, an empty cell is just a missing fact."""
    rng = random.Random(made.id)
    sighted, path = made.subject, made.path
    if made.kind in {"affirmed", "negated"}:
        tables, path, sighted = Graph.from_facts(made.facts, "generated"), (), rng.choice([None, made.noun])
    else:
        made = _vary(made, rng)
        tables = _WideTable(made) if rng.random() < 0.75 else Graph.from_facts(made.facts, "generated")
        if made.subject == made.noun and rng.random() < 0.4:
            sighted = None
    concepts = RowBuilder(tables, encoder, matcher()).build(made.question, made.scene, sighted)
    graphs = CoupledGraphs(made.question, made.scene, concepts)
    return row_example(graphs, encoder, made.answers, path, made.kind == "visible")


def commonsense_example(made: GeneratedQuestion, prior: AnswerPrior, encoder: TextEncoder) -> Example:
    """A generated question over its own small graph, which is read as commonsense."""
    builder = ConceptBuilder(Graph.from_facts(made.facts, "generated"), prior, encoder)
    example = open_example(builder, encoder, made.question, made.scene, dict.fromkeys(made.answers, 1.0))
    return replace(example, any_of=True)
