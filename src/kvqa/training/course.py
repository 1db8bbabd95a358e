"""From lessons to a checkpoint: the prior, the examples, the reasoner."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import torch
from tqdm import tqdm

from kvqa.graphs.coupled import CoupledGraphs
from kvqa.knowledge.base import Graph
from kvqa.models.devices import small_work
from kvqa.models.encoders import DEFAULT_ENCODER, TextEncoder, text_encoder
from kvqa.models.matching import matcher
from kvqa.perception.photos import load_photo
from kvqa.reasoning.checkpoint import Checkpoint, build_reasoner
from kvqa.recognition.recogniser import Recogniser
from kvqa.retrieval.concepts import ConceptBuilder
from kvqa.retrieval.prior import AnswerPrior, prior_input
from kvqa.retrieval.rows import RowBuilder
from kvqa.training.examples import Example, commonsense_example, open_example, row_example, table_example
from kvqa.training.generated import Split, generate, generate_negations
from kvqa.training.lessons import Lesson
from kvqa.training.loop import Schedule, fit
from kvqa.training.prior import fit_member, join_members

FOLDS = 4


def _fold(lesson: Lesson) -> int:
    return crc32(lesson.question.image.encode()) % FOLDS


@dataclass
class Course:
    """What a reasoner is trained on. One course serves any number of reasoners.

    The prior is the mean of FOLDS members, each blind to the photos of one fold. A training question's graph is built
    with the member that never saw it, so its own answer does not reach its graph.
    """

    encoder: TextEncoder
    prior: AnswerPrior
    trained_on: list[str]
    examples: list[Example] = field(default_factory=list)

    @classmethod
    def begin(cls, lessons: Sequence[Lesson], encoder_name: str = DEFAULT_ENCODER, seed: int = 0) -> "Course":
        """Fit the prior on these lessons."""
        encoder = text_encoder(encoder_name)
        encoder.remember_all()
        encoder([text for each in lessons for text in (each.question.text, *each.scene.entities)])
        inputs = np.array([prior_input(encoder, each.question.text, each.scene) for each in lessons])
        members = []
        for fold in tqdm(range(FOLDS), "prior"):
            torch.manual_seed(seed * FOLDS + fold)
            rows = [row for row, lesson in enumerate(lessons) if _fold(lesson) != fold]
            members.append(fit_member(inputs[rows], [lessons[row].question.answers for row in rows], encoder))
        return cls(encoder, join_members(members, encoder.size), [each.question.uid for each in lessons])

    @classmethod
    def after(cls, checkpoint: Checkpoint) -> "Course":
        """Keep a checkpoint's prior."""
        encoder = text_encoder(checkpoint.encoder)
        encoder.remember_all()
        return cls(encoder, checkpoint.prior, list(checkpoint.trained_on))

    @small_work()
    def add_open(self, lessons: Sequence[Lesson], graph: Graph) -> None:
        builders = [ConceptBuilder(graph, self.prior.member(fold), self.encoder) for fold in range(FOLDS)]
        self.trained_on += [lesson.question.uid for lesson in lessons]
        self.examples += [
            open_example(builders[_fold(each)], self.encoder, each.question.text, each.scene, each.question.answers)
            for each in tqdm(lessons, "graphs", mininterval=5)
        ]

    def add_rows(self, lessons: Sequence[Lesson], tables: Graph) -> None:
        """Questions about the user's own tables. One whose answer is in no cell teaches to look at the photo."""
        builder, recogniser = RowBuilder(tables, self.encoder, matcher()), Recogniser(tables)
        for question, scene, _ in tqdm(lessons, "rows", mininterval=5):
            photo = load_photo(question.photo) if question.photo else None
            sighted = question.entity or recogniser.recognise(photo, scene, question.text)[0].name
            graphs = CoupledGraphs(question.text, scene, builder.build(question.text, scene, sighted))
            example = row_example(graphs, self.encoder, list(question.answers))
            if not (example.scores.any() or question.facts or tables.find(list(question.answers)).any()):
                example = row_example(graphs, self.encoder, (), visible=True)
            self.examples.append(example)

    @small_work()
    def generated(self, tables: int, negations: int, split: Split = "train") -> list[Example]:
        """Questions over small invented graphs. Half the negation pairs are read as tables, half as commonsense."""
        pairs = generate_negations(negations, 0, split)
        made = [*generate(tables, 0, split), *(question for pair in pairs[::2] for question in pair)]
        examples = [table_example(question, self.encoder) for question in tqdm(made, "generated", mininterval=5)]
        member = self.prior.member(0)
        return examples + [commonsense_example(one, member, self.encoder) for pair in pairs[1::2] for one in pair]

    def teach(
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
