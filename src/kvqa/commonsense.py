"""The papers' way to an answer: a concept graph, a reasoner, a second look, and the evidence."""

from collections.abc import Sequence
from functools import cached_property

from kvqa.decision.commonsense import by_proposals, by_reasoner, eligible, graph_answer, is_for_the_eye, ranked
from kvqa.decision.decision import Candidate, Decision
from kvqa.decision.evidence import Explanation, explain
from kvqa.decision.refusals import declined
from kvqa.decision.scoring import Scored, score
from kvqa.decision.trust import LANGUAGE_MODEL, SecondLook, confidences, shortlist, signals
from kvqa.graphs.coupled import CoupledGraphs
from kvqa.graphs.scene import Proposal, SceneGraph
from kvqa.knowledge.graph import Graph
from kvqa.models.devices import small_work
from kvqa.models.encoders import text_encoder
from kvqa.perception.embeddings import Embedder
from kvqa.perception.observer import LazyObserver
from kvqa.perception.visible import visibility
from kvqa.querying.reader import question_reader
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.request import Perceived
from kvqa.retrieval.concepts import Budget, ConceptBuilder
from kvqa.retrieval.recall import recall
from kvqa.retrieval.ties import ties
from kvqa.text.slurs import is_slur

# Evidence must tell the answer from any runner-up that has this share of its confidence.
_RIVAL = 0.25


class CommonSense:
    """One checkpoint over one graph of facts."""

    def __init__(self, checkpoint: Checkpoint, graph: Graph, vision: LazyObserver, embedder: Embedder) -> None:
        self.checkpoint, self._graph, self._vision, self._embedder = checkpoint, graph, vision, embedder
        self.encoder = text_encoder(checkpoint.encoder)

    @cached_property
    def builder(self) -> ConceptBuilder:
        trained = self.checkpoint
        self.encoder.preload(trained.prior.answers)
        budget = Budget(search=trained.reasoner.search)
        return ConceptBuilder(self._graph, trained.prior, trained.ranker, self.encoder, budget)

    def decide(self, request: Perceived, calibrated: bool) -> Decision:
        """`calibrated` says whether the checkpoint's confidence was fitted for these models and facts."""
        choices = request.choices
        scored = self.score(request.question, request.scene, request.proposals, choices)
        if not (request.photo and scored.graphs.proposals):
            if candidates := by_reasoner(scored, choices):
                return graph_answer(scored, choices, candidates, self._explain(scored, candidates, ()))
            return declined(request.question, "Nothing links this question to a possible answer.")
        if is_for_the_eye(question_reader().read(request.question), scored.graphs.proposals):
            return graph_answer(scored, choices, by_proposals(scored, choices), Explanation())
        nodes, trust = scored.graphs.concepts.nodes, self.checkpoint.trust
        listed = [nodes[node] for node in eligible(scored, choices)] if choices else shortlist(scored)
        second = self.second_look(request, scored.graphs, listed, with_recall=LANGUAGE_MODEL in trust)
        with small_work():
            candidates = ranked(second.answers, confidences(signals(scored, self.encoder, second), trust))
        why = self._explain(scored, candidates, request.printed)
        return graph_answer(scored, choices, candidates, why, calibrated and not choices)

    @small_work()
    def score(
        self, question: str, scene: SceneGraph, proposals: Sequence[Proposal] = (), choices: Sequence[str] = ()
    ) -> Scored:
        """Build the question's concept graph, and run the reasoner over it and the scene."""
        kept = tuple(proposal for proposal in proposals if choices or not is_slur(proposal.text))
        concepts = self.builder.build(question, scene, choices or [proposal.text for proposal in kept])
        negated = question_reader().read(question).is_negated
        return score(self.checkpoint.reasoner, self.encoder, CoupledGraphs(question, scene, concepts, kept, negated))

    def second_look(
        self, request: Perceived, graphs: CoupledGraphs, answers: list[str], with_recall: bool = True
    ) -> SecondLook:
        """Ask the language model about some answers, and then SigLIP about those and any of its own.

        A large vision model knows more than the language model does, and is left to itself.
        """
        assert request.photo
        recalled = None
        if with_recall and not self._vision.observer.model.follows_formats:
            found = recall(graphs, request.printed, answers)
            answers = answers if request.choices else list(found)
            recalled = [found[answer] for answer in answers]
        with small_work():
            visible = visibility(self._embedder.siglip(request.photo), answers)
        return SecondLook(answers, visible, recalled, request.printed)

    @small_work()
    def _explain(self, scored: Scored, candidates: Sequence[Candidate], printed: Sequence[str]) -> Explanation:
        graphs, (best, *others) = scored.graphs, candidates
        rivals = [each.answer for each in others if each.confidence >= _RIVAL * best.confidence]
        return explain(
            best.answer, ties(self.builder, graphs.question, graphs.scene, best.answer, rivals), graphs, printed
        )
