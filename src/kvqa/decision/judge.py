"""Everything after perception: link, build the graphs, reason, decide."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from PIL import Image

from kvqa.decision.answer import Answer
from kvqa.decision.deciding import open_answer, table_answer
from kvqa.decision.scoring import Scored, score
from kvqa.decision.trust import SecondLook, confidences, signals
from kvqa.graphs.coupled import CoupledGraphs
from kvqa.graphs.scene import Proposal, SceneGraph
from kvqa.knowledge.base import Knowledge, is_slur
from kvqa.models.addresses import without_secrets
from kvqa.models.devices import small_work
from kvqa.models.encoders import text_encoder
from kvqa.models.images import embed_meaning
from kvqa.models.matching import matcher
from kvqa.perception.observer import Eyes
from kvqa.perception.photos import Photo
from kvqa.perception.proposals import rescore
from kvqa.perception.visible import visibility
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.recognition.gallery import Embedder
from kvqa.recognition.recogniser import Recogniser
from kvqa.retrieval.concepts import ConceptBuilder
from kvqa.retrieval.rows import RowBuilder


class Judge:
    def __init__(self, checkpoint: Checkpoint, knowledge: Knowledge, eyes: Eyes) -> None:
        self._checkpoint, self._knowledge, self._eyes = checkpoint, knowledge, eyes
        self.encoder = text_encoder(checkpoint.encoder)

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder()

    @cached_property
    def _concepts(self) -> ConceptBuilder:
        self.encoder.preload(self._checkpoint.prior.answers)
        return ConceptBuilder(self._knowledge.commonsense, self._checkpoint.prior, self.encoder)

    @cached_property
    def _recogniser(self) -> Recogniser:
        return Recogniser(self._knowledge.tables)

    def warm_up(self, with_proposals: bool) -> None:
        self.score_open("What is this?", SceneGraph())
        if with_proposals:
            visibility(embed_meaning(Image.new("RGB", (1, 1))), [])

    def score(self, graphs: CoupledGraphs) -> Scored:
        return score(self._checkpoint.reasoner, self.encoder, graphs)

    @small_work()
    def score_open(
        self, question: str, scene: SceneGraph, proposals: Sequence[Proposal] = (), choices: Sequence[str] = ()
    ) -> Scored:
        """Over the commonsense graph."""
        kept = tuple(proposal for proposal in proposals if choices or not is_slur(proposal.text))
        concepts = self._concepts.build(question, scene, choices or [proposal.text for proposal in kept])
        return self.score(CoupledGraphs(question, scene, concepts, kept))

    def look_again(self, photo: Photo, scored: Scored, nodes: np.ndarray) -> SecondLook:
        texts = [scored.graphs.concepts.nodes[node] for node in nodes]
        rescored = rescore(self._eyes.observer, photo, scored.graphs.question, texts)
        return SecondLook(nodes, visibility(self._embedder.meaning(photo), texts), rescored)

    @small_work()
    def answer(
        self,
        photo: Photo | None,
        question: str,
        choices: Sequence[str],
        scene: SceneGraph,
        proposals: Callable[[], Sequence[Proposal]],
    ) -> Answer:
        def without_tables() -> Answer:
            def weigh(nodes: np.ndarray) -> np.ndarray:
                assert photo, "only a photo gets proposals"
                table = signals(scored, self.encoder, self.look_again(photo, scored, nodes))
                return confidences(table, self._checkpoint.trust)

            scored = self.score_open(question, scene, proposals(), choices)
            calibrated = self._checkpoint.calibrated_for == without_secrets(self._eyes.model)
            return open_answer(scored, choices, weigh, calibrated)

        if not self._knowledge.tables:
            return without_tables()
        rows = RowBuilder(self._knowledge.tables, self.encoder, matcher())
        suppositions = [
            (sighting, self.score(CoupledGraphs(question, scene, rows.build(question, scene, sighting.name))))
            for sighting in self._recogniser.recognise(photo, scene, question)
        ]
        return table_answer(suppositions, without_tables, choices, bool(self._knowledge.commonsense))
