"""From scored graphs to one answer."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from kvqa.decision.answer import Answer, Candidate
from kvqa.decision.evidence import context, explain, steps
from kvqa.decision.scoring import Scored
from kvqa.decision.trust import confidences, proposed, signals
from kvqa.graphs.coupled import CoupledGraphs, Feature
from kvqa.graphs.scene import Proposal, SceneGraph, Sighting
from kvqa.graphs.words import answer_key, words
from kvqa.models.encoders import TextEncoder

_MOST_CANDIDATES = 5
# Some answer must be this many times as likely as none: a wrong value costs more than no value.
_CAUTION = 2


def _candidates(scores: Sequence[tuple[str, float]]) -> tuple[Candidate, ...]:
    return tuple(Candidate(text, round(float(score), 4)) for text, score in scores[:_MOST_CANDIDATES])


def model_answer(question: str, proposals: Sequence[Proposal]) -> Answer:
    """The vision model's own greedy answer."""
    text, probability = proposals[0] if proposals else (None, 0.0)
    reason = None if proposals else "The vision model gave no answer."
    considered = tuple(proposal.text for proposal in proposals)
    candidates = _candidates(proposals)
    return Answer(
        question, text, round(probability, 4), "model", candidates, (), SceneGraph(), reason, considered=considered
    )


def _is_for_the_eye(graphs: CoupledGraphs) -> bool:
    """Whether the model answered yes, no or a count. A graph of concepts has nothing to add to those."""
    first = answer_key(graphs.proposals[0].text)
    return first in {"yes", "no"} or (first.isdigit() and "many" in words(graphs.question))


def open_answer(
    scored: Scored, encoder: TextEncoder, trust: Mapping[str, float], calibrated: bool, choices: Sequence[str]
) -> Answer:
    """The best node of a commonsense graph; with choices, the best of those."""
    graphs, nodes = scored.graphs, list(scored.graphs.concepts.nodes)
    if not nodes:
        return replace(model_answer(graphs.question, ()), reason="Nothing links this question to a possible answer.")
    allowed = np.arange(len(nodes))
    if choices:
        keys = {answer_key(choice) for choice in choices}
        allowed = np.array([at for at, node in enumerate(nodes) if answer_key(node) in keys])
    by_eye = bool(graphs.proposals) and _is_for_the_eye(graphs)
    if by_eye:
        scores = proposed(scored)[allowed]
    elif graphs.proposals:
        scores = confidences(signals(scored, encoder)[allowed], trust)
    else:
        scores = np.exp(scored.log_probabilities[allowed] - np.logaddexp.reduce(scored.log_probabilities[allowed]))
    order = np.argsort(-scores, kind="stable")
    best = int(allowed[order[0]])
    source, evidence = ("model", []) if by_eye else explain(scored, best)
    candidates = _candidates(
        [(nodes[allowed[at]], scores[at]) for at in order[:_MOST_CANDIDATES] if scores[at] > 0 or at == order[0]]
    )
    return Answer(
        graphs.question,
        nodes[best],
        candidates[0].confidence,
        source,
        candidates,
        tuple(evidence),
        graphs.scene,
        calibrated=calibrated and bool(graphs.proposals) and not (choices or by_eye),
        mediums=tuple(nodes[node] for node in dict.fromkeys(graphs.concepts.mediums.values())),
        context=context(scored),
        steps=steps(scored),
        considered=tuple(nodes[at] for at in allowed),
    )


def table_answer(suppositions: Sequence[tuple[Sighting, Scored]], otherwise: Answer, choices: Sequence[str]) -> Answer:
    """Mix the answers that follow from each thing that the photo may show, the likeliest first.

    `otherwise` is the answer without the tables. It stands when the reasoner turns to the photo, and, where the tables
    hold nothing on the question, when commonsense facts clearly do.
    """
    wanted = {answer_key(choice) for choice in choices}
    mass: dict[str | Feature, float] = defaultdict(float)
    backing: dict[str | Feature, list[tuple[float, Scored, int]]] = defaultdict(list)
    for sighting, scored in suppositions:
        concepts = scored.graphs.concepts
        for node, probability in enumerate(np.exp(scored.log_probabilities).tolist()):
            special = [kind for kind in (Feature.NOTHING, Feature.LOOK) if concepts.features[node, kind]]
            key: str | Feature = special[0] if special else concepts.nodes[node]
            if special or not wanted or answer_key(concepts.nodes[node]) in wanted:
                mass[key] += sighting.probability * probability
                backing[key].append((sighting.probability * probability, scored, node))
    # The likeliest thing decides whether there is an answer: its lookalikes do not lend it theirs.
    first = suppositions[0][1]
    own = {key: sum(share for share, scored, _ in found if scored is first) for key, found in backing.items()}
    declined = _CAUTION * own.pop(Feature.NOTHING) > sum(own.values())
    best = Feature.NOTHING if declined else max(own, key=mass.__getitem__)
    support = sorted(backing[best], key=lambda each: -each[0])
    _, scored, node = support[0]
    concepts = scored.graphs.concepts
    recognised = _candidates([sighting for sighting, _ in suppositions if sighting.name])
    empty_cell = best is Feature.NOTHING and node in concepts.paths
    known = otherwise.source == "knowledge" and otherwise.confidence >= 0.5
    if best is Feature.LOOK or (best is Feature.NOTHING and known and not empty_cell):
        return replace(otherwise, recognised=recognised)

    values = sorted(((key, share) for key, share in mass.items() if isinstance(key, str)), key=lambda each: -each[1])
    evidence = []
    if best is not Feature.NOTHING:
        strongest = {id(other): (other, at) for share, other, at in reversed(support) if share >= 0.05 * mass[best]}
        for other, at in sorted(strongest.values(), key=lambda each: each[0] is not scored) or [(scored, node)]:
            evidence += explain(other, at)[1]
    return Answer(
        otherwise.question,
        best if isinstance(best, str) else None,
        round(mass[best], 4),
        "knowledge",
        _candidates(values),
        tuple(dict.fromkeys(evidence)),
        otherwise.scene,
        reason=concepts.reasons.get(node),
        recognised=recognised,
        mediums=tuple(concepts.nodes[at] for at in dict.fromkeys(concepts.mediums.values())),
        context=context(scored),
        steps=steps(scored),
        considered=tuple(text for text, _ in values),
    )
