"""From a scored commonsense graph, and what the vision model said, to one answer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from kvqa.decision.decision import MOST_CANDIDATES, Decision, best_candidates
from kvqa.decision.evidence import candidates_context, explain, steps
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


def reasoner_answer(scored: Scored, choices: Sequence[str]) -> Decision:
    """The reasoner's own best node, for a question without proposals."""
    nodes = eligible(scored, choices)
    if not len(nodes):
        nothing = model_answer(scored.graphs.question, ())
        return replace(nothing, reason="Nothing links this question to a possible answer.")
    return best_node(scored, choices, nodes, softmax(scored.log_probabilities[nodes]))


def proposal_answer(scored: Scored, choices: Sequence[str]) -> Decision:
    """The vision model's likeliest proposal, for which no fact is cited."""
    nodes = eligible(scored, choices)
    return replace(best_node(scored, choices, nodes, proposed(scored)[nodes]), source="model", evidence=())


def best_node(
    scored: Scored, choices: Sequence[str], nodes: np.ndarray, scores: np.ndarray, calibrated: bool = False
) -> Decision:
    """The one of `nodes` with the highest score, and the facts behind it."""
    graphs, texts = scored.graphs, scored.graphs.concepts.nodes
    order = np.argsort(-scores, kind="stable")
    source, evidence = explain(scored, int(nodes[order[0]]))
    listed = [at for at in order[:MOST_CANDIDATES] if scores[at] > 0 or at == order[0]]
    candidates = best_candidates([(texts[nodes[at]], scores[at]) for at in listed])
    return Decision(
        graphs.question,
        candidates[0].answer,
        candidates[0].confidence,
        source,
        candidates,
        tuple(evidence),
        graphs.scene,
        calibrated=calibrated,
        mediums=tuple(texts[node] for node in dict.fromkeys(graphs.concepts.mediums.values())),
        context=candidates_context(scored, nodes[listed].tolist()),
        steps=steps(scored),
        considered=tuple(texts[at] for at in eligible(scored, choices)),
    )
