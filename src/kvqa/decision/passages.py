"""From a span of the user's notes or documents to an answer, where it is surer than the tables."""

from collections.abc import Sequence
from dataclasses import replace

from kvqa.decision.decision import QUERY, Decision, Step, best_candidates
from kvqa.decision.records import LEAST_CONFIDENCE, matching_choice
from kvqa.querying.inquiry import Finding
from kvqa.querying.passages import Quote
from kvqa.querying.query import Thing
from kvqa.querying.vocabulary import Operation
from kvqa.text.names import phrase_key

# A less probable sentence would only distract from the refusal.
_WORTH_SHOWING = 0.15
# Notes and documents are read when a lookup, or a finding that no column answers, is at least this probable.
_LOOKUP = 0.3
# A cell that is this sure is not checked against them.
_SURE_CELL = 0.93
# A span overrules a cell that is more likely right than not only when it is this sure, and surer than the cell.
_OVERRULING = 0.85


def may_be_in_prose(decision: Decision, findings: Sequence[Finding]) -> bool:
    """Whether prose may answer better. A column that the question does not name may only be the nearest one."""
    lookups = (
        one
        for one in findings
        if not one.query or one.query.operation in (Operation.CELL, Operation.NAME) or one.query.target.is_remark
    )
    if findings[0].query and not passage_subject(findings):
        return False  # A column would answer if the thing were known, and prose about things in general cannot.
    is_named = decision.answer is not None and findings[0].header_share == 1
    return decision.confidence < _SURE_CELL and not is_named and sum(one.probability for one in lookups) > _LOOKUP


def passage_subject(findings: Sequence[Finding], shown: Sequence[Thing] = ()) -> Thing | None:
    """The thing whose passages are read: one that is sure enough for an answer about it to be given.

    What seems an unlisted thing may be a part of the one `shown`, such as its valve. See `mentions`.
    """
    things = [finding.thing for finding in findings if finding.thing] or shown
    return next((thing for thing in things if thing.probability >= LEAST_CONFIDENCE), None)


def mentions(quote: Quote, unlisted: str) -> bool:
    """Whether a sentence or its heading has the words for an unlisted thing, without which it is about another."""
    said = set(phrase_key(f"{quote.evidence.relation} {quote.evidence.tail}").split())
    return not unlisted or said.issuperset(phrase_key(unlisted).split())


def passage_answer(
    tabled: Decision, quote: Quote, thing: Thing | None, is_test: bool, choices: Sequence[str]
) -> Decision:
    """The span if it is sure enough, and otherwise what the tables gave. Prose never gives a bare yes or no."""
    if quote.probability < _WORTH_SHOWING:
        return tabled
    own = thing if thing and quote.evidence.head == thing.record.name else None
    sure = quote.probability * (own.probability if own else 1)
    text = None if is_test else matching_choice(quote.text, choices) if choices else quote.text
    evidence = quote.evidence, *([own.known_by] if own and own.known_by else [])
    step = Step(QUERY, "a passage" + (f" about {own.record.name}" if own else ""), "", "", (), ())
    if text and sure >= max(tabled.confidence, _OVERRULING if tabled.confidence > 0.5 else LEAST_CONFIDENCE):
        candidates = best_candidates([(text, sure)])
        found = replace(tabled, answer=text, confidence=candidates[0].confidence, candidates=candidates, reason=None)
        return replace(found, evidence=evidence, steps=(step,), considered=(text,))
    if tabled.answer or tabled.evidence:
        return tabled
    reason = "The sentence shown may bear on this, but does not settle it." if thing else tabled.reason
    return replace(tabled, evidence=evidence, reason=reason)
