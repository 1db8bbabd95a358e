"""From perceived questions to a checkpoint: the prior, the examples, the reasoner."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import torch

from kvqa.datasets import Question
from kvqa.knowledge.graph import Edges, Graph
from kvqa.models.devices import small_work
from kvqa.models.encoders import DEFAULT_ENCODER, TextEncoder, text_encoder
from kvqa.progress import progress
from kvqa.querying.reader import question_reader
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.reasoning.registry import build_reasoner
from kvqa.retrieval.concepts import Budget, ConceptBuilder
from kvqa.retrieval.prior import AnswerPrior, prior_input
from kvqa.retrieval.ranker import FactRanker
from kvqa.retrieval.topic import Topic
from kvqa.text.words import words
from kvqa.training.examples import Example, build_example, generated_example
from kvqa.training.loop import Schedule, fit
from kvqa.training.negations import generate_negations
from kvqa.training.perceived import PerceivedQuestion
from kvqa.training.prior import fit_member, join_members
from kvqa.training.ranker import fit_ranker, piece_rarity, ranking_example
from kvqa.training.reranker import fit_reranker, reranking_example

# The prior's members. Each learns from all folds but one, and each adds about 3 MB to a checkpoint.
FOLDS = 4
# The ranker is small, and learns no more from more questions.
_MOST_FOR_THE_RANKER = 6000


def _fold(perceived: PerceivedQuestion) -> int:
    return crc32(perceived.question.image.encode()) % FOLDS


@dataclass
class TrainingSet:
    """An answer prior, a fact ranker, and the examples built with them. One set serves any number of reasoners.

    Both are the mean of FOLDS members, each blind to the photos of one fold. A training question's graph is built
    with the members that never saw it, so its own answer does not reach its graph.
    """

    encoder: TextEncoder
    prior: AnswerPrior
    ranker: FactRanker
    trained_on: list[str]
    budget: Budget = Budget()
    examples: list[Example] = field(default_factory=list)

    @classmethod
    def with_new_prior(
        cls, perceived: Sequence[PerceivedQuestion], encoder_name: str = DEFAULT_ENCODER, seed: int = 0
    ) -> "TrainingSet":
        """No examples yet, an untaught ranker, and a prior fitted on these questions. With none, there is no prior."""
        encoder = text_encoder(encoder_name)
        encoder.remember_all()
        encoder([text for each in perceived for text in (each.question.text, *each.scene.entities)])
        encoder(words(" ".join(each.question.text for each in perceived)))
        inputs = np.array([prior_input(encoder, each.question.text, each.scene) for each in perceived])
        members = []
        for fold in progress(range(FOLDS), "prior"):
            torch.manual_seed(seed * FOLDS + fold)
            rows = [row for row, each in enumerate(perceived) if _fold(each) != fold]
            members.append(fit_member(inputs[rows], [perceived[row] for row in rows], encoder))
        prior = join_members(members, encoder.size)
        return cls(encoder, prior, FactRanker(FOLDS).eval(), [each.question.uid for each in perceived])

    @classmethod
    def with_prior_of(cls, checkpoint: Checkpoint) -> "TrainingSet":
        """And with its ranker."""
        encoder = text_encoder(checkpoint.encoder)
        encoder.remember_all()
        return cls(encoder, checkpoint.prior, checkpoint.ranker, list(checkpoint.trained_on))

    def prepare(self, perceived: Sequence[PerceivedQuestion]) -> None:
        """Embed and read in bulk, which is several times faster than question by question."""
        texts = [each.question.text for each in perceived]
        self.encoder([*texts, *words(" ".join(texts)), *(name for each in perceived for name in each.scene.entities)])
        question_reader().prepare(texts)

    def builder(self, graph: Graph) -> ConceptBuilder:
        """For questions that were not trained on."""
        return ConceptBuilder(graph, self.prior, self.ranker, self.encoder, self.budget)

    def _blind_builders(self, graph: Graph) -> list[ConceptBuilder]:
        members = [(self.prior.member(fold), self.ranker.member(fold)) for fold in range(FOLDS)]
        return [ConceptBuilder(graph, *pair, self.encoder, self.budget) for pair in members]

    @small_work()
    def teach_ranker(self, groups: Sequence[tuple[Sequence[PerceivedQuestion], Graph]], seed: int = 0) -> None:
        """Each group is some questions, and the graph that they are asked over."""
        texts, random = [each.question.text for own, _ in groups for each in own], np.random.default_rng(seed)
        self.ranker.rarity, share = piece_rarity(texts), _MOST_FOR_THE_RANKER / len(texts)
        chosen = [([each for each in own if random.random() < share], graph) for own, graph in groups]
        self.trained_on += [each.question.uid for own, _ in chosen for each in own]
        stages: list[tuple[Callable[..., Any], Callable[..., None]]] = [
            (partial(ranking_example, random=random), fit_ranker),
            (reranking_example, fit_reranker),
        ]
        for make_example, fit_stage in stages:
            examples = [(fold, make_example(*parts)) for group in chosen for fold, parts in self._topics(*group)]
            for fold in progress(range(FOLDS), "ranker"):
                torch.manual_seed(seed * FOLDS + fold)
                fit_stage(self.ranker, fold, [example for own, example in examples if example and own != fold])

    def _topics(
        self, perceived: Sequence[PerceivedQuestion], graph: Graph
    ) -> Iterator[tuple[int, tuple[ConceptBuilder, Topic, Edges, Question]]]:
        """Each question's fold, and its blind builder with the facts that it would rank."""
        builders = self._blind_builders(graph)
        for each in progress(perceived, "facts"):
            builder = builders[_fold(each)]
            topic, prior = builder.topic(each.question.text, each.scene)
            yield _fold(each), (builder, topic, topic.facts(builder.likely(prior)[1]), each.question)

    def add(self, perceived: Sequence[PerceivedQuestion], graph: Graph) -> None:
        builders = self._blind_builders(graph)
        self.trained_on += [each.question.uid for each in perceived]
        self.prepare(perceived)
        with small_work():
            for each in progress(perceived, "graphs"):
                (question, scene, proposals, _), builder = each, builders[_fold(each)]
                proposed = [proposal.text for proposal in proposals]
                self.examples.append(
                    build_example(builder, self.encoder, question.text, scene, question.answers, proposed)
                )

    def add_negations(self, pairs: int) -> None:
        questions = [question for pair in generate_negations(pairs, 0, "train") for question in pair]
        question_reader().prepare([question.text for question in questions])
        prior, ranker = self.prior.member(0), self.ranker.member(0)
        with small_work():
            self.examples += [
                generated_example(one, prior, ranker, self.encoder) for one in progress(questions, "pairs")
            ]

    def train(
        self,
        kind: str,
        settings: dict[str, Any],
        schedule: Schedule,
        resume: Path | None = None,
        start: Checkpoint | None = None,
    ) -> Checkpoint:
        torch.manual_seed(schedule.seed)
        reasoner = build_reasoner(kind, self.encoder.size, settings)
        if start:
            reasoner.load_state_dict(start.reasoner.state_dict())
        fit(reasoner, self.examples, self.encoder, schedule, resume)
        reachable = sum(example.scores.any() for example in self.examples)
        training = {"examples": len(self.examples), "examples with an answer in their graph": int(reachable)}
        return Checkpoint(
            reasoner,
            self.prior,
            self.ranker,
            kind,
            settings,
            self.encoder.name,
            self.encoder.size,
            sorted(set(self.trained_on)),
            training=training | vars(schedule),
        )
