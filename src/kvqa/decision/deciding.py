"""From scored graphs to one answer."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from kvqa.decision.answer import Answer, Candidate
from kvqa.decision.evidence import candidates_context, explain, rows_context, steps
from kvqa.decision.scoring import Scored
from kvqa.decision.trust import proposed, shortlist
from kvqa.graphs.coupled import Feature
from kvqa.graphs.scene import Proposal, SceneGraph, Sighting
from kvqa.text.words import answer_key, words

_MOST_CANDIDATES = 5
# Some answer must be this many times as likely as none: a wrong value costs more than no value.
_CAUTION = 2
_AUXILIARIES = frozenset("is are was were do does did can could has have had will would should".split())  # noqa: SIM905
_INTERROGATIVES = frozenset({"what", "which", "who", "whose", "where", "when", "why", "how"})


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


def is_for_the_eye(question: str, proposals: Sequence[Proposal]) -> bool:
    """Whether yes, no or a count was asked for, and given. A graph of concepts has nothing to add to those."""
    asked, first = words(question), answer_key(proposals[0].text)
    if first not in {"yes", "no"}:
        return first.isdigit() and not {"many", "count", "number"}.isdisjoint(asked)
    inverted = not _AUXILIARIES.isdisjoint(asked[:1]) and asked[1:2] != ["you"]
    return "or" not in asked and (inverted or _INTERROGATIVES.isdisjoint(asked))


def open_answer(
    scored: Scored, choices: Sequence[str], weigh: Callable[[np.ndarray], np.ndarray], calibrated: bool
) -> Answer:
    """The best node of a commonsense graph; with choices, the best of those.

    `weigh` gives the confidences of some nodes, where the vision model made proposals.
    """
    graphs, nodes = scored.graphs, list(scored.graphs.concepts.nodes)
    if not nodes:
        return replace(model_answer(graphs.question, ()), reason="Nothing links this question to a possible answer.")
    keys = {answer_key(choice) for choice in choices}
    allowed = considered = np.array([at for at, node in enumerate(nodes) if not keys or answer_key(node) in keys])
    by_eye = bool(graphs.proposals) and is_for_the_eye(graphs.question, graphs.proposals)
    if by_eye:
        scores = proposed(scored)[allowed]
    elif graphs.proposals:
        allowed = allowed if choices else shortlist(scored)
        scores = weigh(allowed)
    else:
        scores = np.exp(scored.log_probabilities[allowed] - np.logaddexp.reduce(scored.log_probabilities[allowed]))
    order = np.argsort(-scores, kind="stable")
    best = int(allowed[order[0]])
    source, evidence = ("model", []) if by_eye else explain(scored, best)
    listed = [at for at in order[:_MOST_CANDIDATES] if scores[at] > 0 or at == order[0]]
    candidates = _candidates([(nodes[allowed[at]], scores[at]) for at in listed])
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
        context=candidates_context(scored, allowed[listed].tolist()),
        steps=steps(scored),
        considered=tuple(nodes[at] for at in considered),
    )


def table_answer(
    suppositions: Sequence[tuple[Sighting, Scored]],
    otherwise: Callable[[], Answer],
    choices: Sequence[str],
    commonsense: bool,
) -> Answer:
    """Mix the answers that follow from each thing that the photo may show, the likeliest first.

    `otherwise` gives the answer without the tables. That stands when the reasoner turns to the photo, and, where the
    tables hold nothing on the question, when there are `commonsense` facts that clearly do.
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
    if best is Feature.LOOK or (best is Feature.NOTHING and commonsense and not empty_cell):
        answer = otherwise()
        if best is Feature.LOOK or (answer.source == "knowledge" and answer.confidence >= 0.5):
            return replace(answer, recognised=recognised)

    values = sorted(((key, share) for key, share in mass.items() if isinstance(key, str)), key=lambda each: -each[1])
    evidence = []
    if best is not Feature.NOTHING:
        strongest = {id(other): (other, at) for share, other, at in reversed(support) if share >= 0.05 * mass[best]}
        for other, at in sorted(strongest.values(), key=lambda each: each[0] is not scored) or [(scored, node)]:
            evidence += explain(other, at)[1]
    return Answer(
        first.graphs.question,
        best if isinstance(best, str) else None,
        round(mass[best], 4),
        "knowledge",
        _candidates(values),
        tuple(dict.fromkeys(evidence)),
        first.graphs.scene,
        reason=concepts.reasons.get(node),
        recognised=recognised,
        mediums=tuple(concepts.nodes[at] for at in dict.fromkeys(concepts.mediums.values())),
        context=rows_context(scored),
        steps=steps(scored),
        considered=tuple(text for text, _ in values),
    )
