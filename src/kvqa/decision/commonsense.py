"""From a scored commonsense graph, and what the vision model said, to one answer."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from kvqa.decision.decision import Candidate, Decision, best_candidates
from kvqa.decision.evidence import Explanation, candidates_context, steps
from kvqa.decision.scoring import Scored
from kvqa.decision.trust import proposed
from kvqa.graphs.scene import Proposal, SceneGraph
from kvqa.querying.reader import Reading
from kvqa.text.words import answer_key


def model_answer(question: str, proposals: Sequence[Proposal]) -> Decision:
    """The vision model's own greedy answer."""
    text, probability = proposals[0] if proposals else (None, 0.0)
    reason = None if proposals else "The vision model gave no answer."
    considered = tuple(proposal.text for proposal in proposals)
    candidates = best_candidates(proposals)
    return Decision(
        question, text, round(probability, 4), "model", candidates, (), SceneGraph(), reason, considered=considered
    )


def is_for_the_eye(reading: Reading, proposals: Sequence[Proposal]) -> bool:
    """Whether yes, no or a count was asked for, and given. A graph of concepts has nothing to add to those."""
    first = answer_key(proposals[0].text)
    return reading.is_test if first in {"yes", "no"} else reading.is_count and first.isdigit()


def eligible(scored: Scored, choices: Sequence[str]) -> np.ndarray:
    """The nodes that may be the answer: the choices, or else all."""
    return np.array([at for at, node in enumerate(scored.graphs.concepts.nodes) if not choices or node in choices], int)


def ranked(answers: Sequence[str], scores: np.ndarray) -> tuple[Candidate, ...]:
    order = np.argsort(-scores, kind="stable")
    return best_candidates([(answers[at], scores[at]) for at in order if scores[at] > 0 or at == order[0]])


def by_reasoner(scored: Scored, choices: Sequence[str]) -> tuple[Candidate, ...]:
    """For a question without proposals."""
    nodes, texts = eligible(scored, choices), scored.graphs.concepts.nodes
    return ranked([texts[node] for node in nodes], softmax(scored.log_probabilities[nodes])) if len(nodes) else ()


def by_proposals(scored: Scored, choices: Sequence[str]) -> tuple[Candidate, ...]:
    nodes, texts = eligible(scored, choices), scored.graphs.concepts.nodes
    return ranked([texts[node] for node in nodes], proposed(scored)[nodes])


def graph_answer(
    scored: Scored, choices: Sequence[str], candidates: Sequence[Candidate], why: Explanation, calibrated: bool = False
) -> Decision:
    """The first of the candidates, with the graphs around it."""
    graphs, texts = scored.graphs, scored.graphs.concepts.nodes
    return Decision(
        graphs.question,
        candidates[0].answer,
        candidates[0].confidence,
        why.source,
        tuple(candidates),
        why.evidence,
        graphs.scene,
        calibrated=calibrated,
        mediums=tuple(texts[node] for node in dict.fromkeys(graphs.concepts.mediums.values())),
        context=candidates_context(graphs.concepts, [each.answer for each in candidates]),
        steps=steps(scored),
        considered=tuple(texts[at] for at in eligible(scored, choices)),
    )
