"""From what each reading gives for each thing, to one answer or a refusal with its reason."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar

import numpy as np
from scipy.special import expit, logit

from kvqa.decision.decision import MOST_CANDIDATES, QUERY, Decision, Identity, Step, best_candidates
from kvqa.graphs.scene import SceneGraph
from kvqa.home import DATA
from kvqa.querying.inquiry import Finding
from kvqa.querying.query import Thing
from kvqa.querying.vocabulary import Operation
from kvqa.text.names import name_key
from kvqa.text.units import find_quantities

Key = TypeVar("Key", bound=Hashable)
CALIBRATION = DATA / "calibration.json"
# A wrong answer costs three times what a right one gains, so answering pays from this confidence up.
LEAST_CONFIDENCE = 3 / 4
# A wrong yes or no costs five times as much.
_LEAST_IN_A_TEST = 5 / 6
# A thing or a reading that is less probable than this is not named in a refusal.
_WORTH_NAMING = 0.1
# A refusal shows a cell only if the question is at least this likely to be about it.
_BEARS = 0.25
_MOST_NAMED = 4
# The reader's probabilities mean little beyond this.
_LEAST_DOUBT = 0.003


@cache
def calibration() -> dict[str, float]:
    """The weights of `confidence_signals` and of the second reading, which `benchmarks/tables.py --fit` fits."""
    return json.loads(CALIBRATION.read_text(encoding="utf-8"))


def _pooled(findings: Iterable[Finding], key: Callable[[Finding], Key | None]) -> list[tuple[Key, float]]:
    """Each key's total probability, the highest first."""
    totals: dict[Key, float] = defaultdict(float)
    for finding in findings:
        if (own := key(finding)) is not None:
            totals[own] += finding.probability
    return sorted(totals.items(), key=lambda pair: -pair[1])


def best_answer(findings: Sequence[Finding]) -> list[Finding]:
    """The findings that agree on the likeliest answer."""
    answers = _pooled(findings, lambda finding: finding.outcome.answer)
    return [finding for finding in findings if answers and finding.outcome.answer == answers[0][0]]


def _is_test(finding: Finding) -> bool:
    return bool(finding.query and finding.query.operation == Operation.TEST)


def confidence_signals(findings: Sequence[Finding], lead: Finding) -> dict[str, float]:
    """What tells whether the question was read rightly, supposing that it is about the thing of `lead`."""
    given = lead.thing.probability if lead.thing else 1.0
    own = [
        finding._replace(probability=finding.probability / (given if finding.thing else 1))
        for finding in findings
        if not lead.thing or finding.thing == lead.thing or (finding.query and finding.query.of_all)
    ]
    agreeing = sum(finding.probability for finding in own if finding.outcome.answer == lead.outcome.answer)
    no_column = sum(finding.probability for finding in own if not finding.query)
    return {
        "odds": _odds(agreeing),
        "odds among columns": _odds(agreeing / max(1 - no_column, agreeing)),
        "header's words asked": lead.header_share,
        "is a test": float(_is_test(lead)),
        "offset": 1.0,
    }


def _odds(probability: float) -> float:
    return float(logit(np.clip(probability, _LEAST_DOUBT, 1 - _LEAST_DOUBT)))


def _confidence(findings: Sequence[Finding], agreeing: Sequence[Finding], weights: Mapping[str, float]) -> float:
    """That the question was read rightly, times that the thing is one with this answer."""
    signals = confidence_signals(findings, agreeing[0])
    of_thing = sum(finding.probability for finding in agreeing) / expit(signals["odds"])
    return float(min(of_thing, 1) * expit(sum(weights[name] * value for name, value in signals.items())))


def records_answer(
    question: str, findings: Sequence[Finding], choices: Sequence[str], weights: Mapping[str, float]
) -> Decision:
    """The answer on which most of the probability agrees, if giving it is expected to gain more than it costs."""
    findings = [_as_a_choice(finding, choices) for finding in findings] if choices else findings
    agreeing = best_answer(findings)
    sure = _confidence(findings, agreeing, weights) if agreeing else 0.0
    answered = sure >= (_LEAST_IN_A_TEST if agreeing and _is_test(agreeing[0]) else LEAST_CONFIDENCE)
    lead, reason = (agreeing[0], None) if answered else _refusal(findings)
    answers = _pooled(findings, lambda finding: finding.outcome.answer)
    # Calibration moves the best answer's share, and the others divide what is left as they did before.
    ranked = [(text, share * (1 - sure) / max(1 - answers[0][1], 1e-9)) for text, share in answers[1:]]
    ranked = [(text, sure) for text, _ in answers[:1]] + [(text, min(share, sure)) for text, share in ranked]
    shown = lead if answered else _bearing(findings, lead)
    known_by = [
        thing.known_by for thing in (lead.thing, *(lead.query.other if lead.query else ())) if thing and thing.known_by
    ]
    return Decision(
        question,
        lead.outcome.answer if answered else None,
        round(float(sure), 4),
        "knowledge",
        best_candidates(ranked),
        (*shown.outcome.facts, *known_by) if shown and shown.outcome.facts else (),
        SceneGraph(),
        reason,
        calibrated=True,
        recognised=best_candidates(
            [(thing.record.name, thing.probability) for thing in _things(findings) if thing.known_by]
        ),
        things=tuple(map(_identity, _things(findings)[:MOST_CANDIDATES])),
        steps=(Step(QUERY, lead.query.words(lead.thing), "", "", (), ()),) if lead.query else (),
        considered=tuple(text for text, _ in answers),
    )


def _identity(thing: Thing) -> Identity:
    return Identity(thing.record.name, thing.record.table.origin(thing.record.row), round(thing.probability, 4))


def _things(findings: Sequence[Finding]) -> list[Thing]:
    things = {finding.thing.record: finding.thing for finding in findings if finding.thing}
    return sorted(things.values(), key=lambda thing: -thing.probability)


def _refusal(findings: Sequence[Finding]) -> tuple[Finding, str]:
    """The finding that stands for the refusal, and the largest cause of the doubt."""
    declining = _pooled(findings, lambda finding: finding.outcome.reason or None)
    agreeing = best_answer(findings)
    if declining and declining[0][1] >= sum(finding.probability for finding in agreeing):
        lead = next(finding for finding in findings if finding.outcome.reason == declining[0][0])
        if lead.thing and lead.query and _share_of_column(findings, lead) < 0.5:
            # That a doubtful column is empty is not why there is no answer.
            return lead._replace(query=None), "No column clearly answers this."
        return lead, lead.outcome.reason
    lead = agreeing[0]
    others = [finding for finding in findings if finding.outcome.answer != lead.outcome.answer]
    by_thing = [finding for finding in others if finding.query == lead.query]
    misread = [finding for finding in others if finding.thing == lead.thing]
    if lead.thing and by_thing and 1 - lead.thing.probability >= sum(one.probability for one in misread):
        things = _things([lead, *by_thing])
        things = [thing for thing in things if thing.probability >= _WORTH_NAMING * things[0].probability]
        if len(things) > 1:
            return lead, f"{_either(things)}? Their answers differ: say which one is meant."
        return lead, f"This may be {lead.thing.record.name}, or something that is not listed: say which one is meant."
    assert lead.query
    said = lead.query.words(lead.thing)
    rival = misread[0].query if misread else None
    if rival and misread[0].outcome.answer:
        return lead, f"The question may ask for {said}, or for {rival.words(lead.thing)}."
    return lead, f"The nearest that the tables come is {said}, which may not be what is asked."


def _bearing(findings: Sequence[Finding], lead: Finding) -> Finding | None:
    """The finding whose cell a refusal shows: the likeliest of the same thing, if it is likely enough."""
    own = [finding for finding in findings if finding.thing == lead.thing and finding.outcome.facts]
    cells = _pooled(own, lambda finding: finding.outcome.facts[0])
    return next((one for one in own if one.outcome.facts[0] == cells[0][0] and cells[0][1] > _BEARS), None)


def _share_of_column(findings: Sequence[Finding], lead: Finding) -> float:
    """The probability that the question is about the column of `lead`, supposing that it is about its thing."""
    own = [finding for finding in findings if finding.thing == lead.thing]
    same = (one for one in own if one.query and lead.query and one.query.target is lead.query.target)
    return sum(one.probability for one in same) / sum(one.probability for one in own)


def _either(things: Sequence[Thing]) -> str:
    """Namesakes are told apart by where they stand."""
    names = [thing.record.name for thing in things]
    said = [
        f"{name} ({thing.record.table.origin(thing.record.row)})" if names.count(name) > 1 else name
        for name, thing in zip(names[:_MOST_NAMED], things, strict=False)
    ]
    return " or ".join(said + ["another"] * (len(things) > _MOST_NAMED))


def matching_choice(answer: str, choices: Sequence[str]) -> str | None:
    """The choice that says the same: `400 kg` may be the choice `400`."""

    def same_amount(choice: str) -> bool:
        pair = [one for text in (answer, choice) for one in find_quantities(text) if one.end - one.start == len(text)]
        return len(pair) == 2 and pair[0].value == pair[1].value and pair[1].unit in ("", pair[0].unit)

    tests = (lambda choice: choice == answer, lambda choice: name_key(choice) == name_key(answer), same_amount)
    return next((choice for test in tests for choice in choices if test(choice)), None)


def _as_a_choice(finding: Finding, choices: Sequence[str]) -> Finding:
    if (answer := finding.outcome.answer) is None:
        return finding
    choice = matching_choice(answer, choices)
    reason = "" if choice else f"The tables give {answer}, which is not among the choices."
    return finding._replace(outcome=finding.outcome._replace(answer=choice, reason=reason))


def both_parts(question: str, first: Decision, second: Decision) -> Decision:
    """One answer to a question with two parts. If only one is answered, `reason` says which."""
    given = [part for part in (first, second) if part.answer is not None]
    if not given:
        return replace(first, question=question)
    left = [f'"{part.question}" is not answered. {part.reason}' for part in (first, second) if part.answer is None]
    answer, sure = "; ".join(str(part.answer) for part in given), float(np.prod([part.confidence for part in given]))
    return replace(
        given[0],
        question=question,
        answer=answer,
        confidence=round(sure, 4),
        candidates=best_candidates([(answer, sure)]),
        evidence=tuple(dict.fromkeys(fact for part in given for fact in part.evidence)),
        reason=next(iter(left), None),
        steps=tuple(step for part in given for step in part.steps),
    )
