"""From perceived questions to a checkpoint: the prior, the examples, the reasoner."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import torch

from kvqa.knowledge.graph import Graph
from kvqa.models.devices import small_work
from kvqa.models.encoders import DEFAULT_ENCODER, TextEncoder, text_encoder
from kvqa.progress import progress
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.reasoning.registry import build_reasoner
from kvqa.retrieval.concepts import ConceptBuilder
from kvqa.retrieval.prior import AnswerPrior, prior_input
from kvqa.training.examples import Example, build_example, generated_example
from kvqa.training.loop import Schedule, fit
from kvqa.training.negations import generate_negations
from kvqa.training.perceived import PerceivedQuestion
from kvqa.training.prior import fit_member, join_members

# The prior's members. Each learns from all folds but one, and each adds about 3 MB to a checkpoint.
FOLDS = 4


def _fold(perceived: PerceivedQuestion) -> int:
    return crc32(perceived.question.image.encode()) % FOLDS


@dataclass
class TrainingSet:
    """An answer prior and the examples built with it. One set serves any number of reasoners.

    The prior is the mean of FOLDS members, each blind to the photos of one fold. A training question's graph is built
    with the member that never saw it, so its own answer does not reach its graph.
    """

    encoder: TextEncoder
    prior: AnswerPrior
    trained_on: list[str]
    examples: list[Example] = field(default_factory=list)

    @classmethod
    def with_new_prior(
        cls, perceived: Sequence[PerceivedQuestion], encoder_name: str = DEFAULT_ENCODER, seed: int = 0
    ) -> "TrainingSet":
        """No examples yet, and a prior fitted on these questions."""
        encoder = text_encoder(encoder_name)
        encoder.remember_all()
        encoder([text for each in perceived for text in (each.question.text, *each.scene.entities)])
        inputs = np.array([prior_input(encoder, each.question.text, each.scene) for each in perceived])
        members = []
        for fold in progress(range(FOLDS), "prior"):
            torch.manual_seed(seed * FOLDS + fold)
            rows = [row for row, each in enumerate(perceived) if _fold(each) != fold]
            members.append(fit_member(inputs[rows], [perceived[row].question.answers for row in rows], encoder))
        return cls(encoder, join_members(members, encoder.size), [each.question.uid for each in perceived])

    @classmethod
    def with_prior_of(cls, checkpoint: Checkpoint) -> "TrainingSet":
        encoder = text_encoder(checkpoint.encoder)
        encoder.remember_all()
        return cls(encoder, checkpoint.prior, list(checkpoint.trained_on))

    @small_work()
    def add(self, perceived: Sequence[PerceivedQuestion], graph: Graph) -> None:
        builders = [ConceptBuilder(graph, self.prior.member(fold), self.encoder) for fold in range(FOLDS)]
        self.trained_on += [each.question.uid for each in perceived]
        self.examples += [
            build_example(builders[_fold(each)], self.encoder, each.question.text, each.scene, each.question.answers)
            for each in progress(perceived, "graphs")
        ]

    @small_work()
    def add_negations(self, pairs: int) -> None:
        prior, generated = self.prior.member(0), progress(generate_negations(pairs, 0, "train"), "negations")
        self.examples += [generated_example(question, prior, self.encoder) for pair in generated for question in pair]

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
            kind,
            settings,
            self.encoder.name,
            self.encoder.size,
            sorted(set(self.trained_on)),
            training=training | vars(schedule),
        )
