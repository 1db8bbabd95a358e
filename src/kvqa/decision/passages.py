"""From a span of the user's notes or documents to an answer, where the tables gave none."""

from collections.abc import Sequence
from dataclasses import replace

from kvqa.decision.decision import QUERY, Decision, Step, best_candidates
from kvqa.decision.records import LEAST_CONFIDENCE, matching_choice
from kvqa.querying.inquiry import Finding
from kvqa.querying.passages import Quote
from kvqa.querying.query import Thing

# A less probable sentence would only distract from the refusal.
_WORTH_SHOWING = 0.15
# A cell that is more likely right than not is not overruled by prose.
_RIVAL_CELL = 0.5


def passage_subject(findings: Sequence[Finding]) -> Thing | None:
    """The thing whose passages are read: one that is sure enough for an answer about it to be given."""
    things = (finding.thing for finding in findings if finding.thing)
    return next((thing for thing in things if thing.probability >= LEAST_CONFIDENCE), None)


def passage_answer(
    refusal: Decision, quote: Quote | None, thing: Thing | None, is_test: bool, choices: Sequence[str]
) -> Decision:
    """The span if it is sure enough, and otherwise the tables' refusal. Prose never gives a bare yes or no."""
    if not quote or quote.probability < _WORTH_SHOWING or refusal.confidence > _RIVAL_CELL:
        return refusal
    own = thing if thing and quote.evidence.head == thing.record.name else None
    sure = quote.probability * (own.probability if own else 1)
    text = None if is_test else matching_choice(quote.text, choices) if choices else quote.text
    evidence = quote.evidence, *([own.known_by] if own and own.known_by else [])
    step = Step(QUERY, "a passage" + (f" about {own.record.name}" if own else ""), "", "", (), ())
    if text and sure >= LEAST_CONFIDENCE:
        candidates = best_candidates([(text, sure)])
        found = replace(refusal, answer=text, confidence=candidates[0].confidence, candidates=candidates, reason=None)
        return replace(found, evidence=evidence, steps=(step,), considered=(text,))
    if refusal.evidence:
        return refusal
    reason = "The sentence shown may bear on this, but does not settle it." if thing else refusal.reason
    return replace(refusal, evidence=evidence, reason=reason)
