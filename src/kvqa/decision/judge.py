"""Everything after perception: link, build the graphs, reason, decide."""

from collections.abc import Sequence
from functools import cached_property

from kvqa.decision.answer import Answer
from kvqa.decision.deciding import open_answer, table_answer
from kvqa.decision.scoring import Scored, score
from kvqa.graphs.coupled import CoupledGraphs
from kvqa.graphs.scene import Proposal, SceneGraph
from kvqa.knowledge.base import Knowledge, is_slur
from kvqa.knowledge.concepts import ConceptBuilder
from kvqa.knowledge.recognition import Recogniser
from kvqa.knowledge.rows import RowBuilder
from kvqa.models.devices import small_work
from kvqa.models.encoders import text_encoder
from kvqa.models.matching import matcher
from kvqa.perception.photos import Photo
from kvqa.reasoning.checkpoint import Checkpoint


class Judge:
    def __init__(self, checkpoint: Checkpoint, knowledge: Knowledge, calibrated: bool = False) -> None:
        self._checkpoint, self._knowledge, self._calibrated = checkpoint, knowledge, calibrated
        self.encoder = text_encoder(checkpoint.encoder)

    @cached_property
    def _concepts(self) -> ConceptBuilder:
        return ConceptBuilder(self._knowledge.commonsense, self._checkpoint.prior, self.encoder)

    @cached_property
    def _recogniser(self) -> Recogniser:
        return Recogniser(self._knowledge.tables)

    def warm_up(self) -> None:
        self.score_open("What is this?", SceneGraph())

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

    @small_work()
    def answer(
        self,
        photo: Photo | None,
        question: str,
        choices: Sequence[str],
        scene: SceneGraph,
        proposals: Sequence[Proposal],
    ) -> Answer:
        scored = self.score_open(question, scene, proposals, choices)
        answer = open_answer(scored, self.encoder, self._checkpoint.trust, self._calibrated, choices)
        if not self._knowledge.tables:
            return answer
        rows = RowBuilder(self._knowledge.tables, self.encoder, matcher())
        suppositions = [
            (sighting, self.score(CoupledGraphs(question, scene, rows.build(question, scene, sighting.name))))
            for sighting in self._recogniser.recognise(photo, scene, question)
        ]
        return table_answer(suppositions, answer, choices)
