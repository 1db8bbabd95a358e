"""When an everyday question is declined, and why."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from scipy.special import expit

from kvqa.decision.decision import Decision, best_candidates
from kvqa.decision.writing import says
from kvqa.graphs.scene import Proposal, SceneGraph
from kvqa.home import DATA
from kvqa.perception.presence import Doubt
from kvqa.perception.quality import Flaw
from kvqa.querying.intents import Intent
from kvqa.text.words import answer_key, content_words

WEIGHTS = DATA / "premises.json"
"""A logistic regression on `absence_signals`, with its threshold in the bias. benchmarks/refusals.py fits it."""
NOT_ENGLISH = "The question does not seem to be in English, the only language that kvqa reads. Ask it in English."
NO_TEXT = "No text could be read in the photo. Move closer, and keep all of the writing in the frame."
FLAWS = {
    Flaw.DARK: "The photo is too dark to tell. Turn on a light or the flash, and check that nothing covers the lens.",
    Flaw.BLANK: "The photo shows only a plain surface. Move the camera further away, and aim it at the thing.",
    Flaw.BLURRED: "The photo is too blurred to tell. Hold the camera still, a little further away, and let it focus.",
}
_OF_HEALTH = {
    Intent.MEDICINE: "No printed text here settles this, and a guess about a medicine could do harm. "
    "Photograph its label from close up, or ask a pharmacist.",
    Intent.ALLERGY: "A photo cannot show whether this suits an allergy or a diet. "
    "Have its list of ingredients read out, or ask whoever made it.",
    Intent.EDIBLE: "A photo cannot show whether this is safe to eat or drink. Do not go by its looks.",
}
# Beyond these log odds, the vision model's yes or no says no more.
_SUREST = 5.0
_MOST_SHOWN = 2


def declined(question: str, reason: str) -> Decision:
    return Decision(question, None, 0.0, "model", (), (), SceneGraph(), reason)


def health_refusal(question: str, intent: Intent, printed: Sequence[str]) -> Decision:
    """It shows the printed sentences that share most words with the question, for the asker to judge."""
    asked = set(map(answer_key, content_words(question)))
    shared = {text: len(asked.intersection(answer_key(text).split())) for text in printed}
    most = max(shared.values(), default=0)
    evidence = tuple(says(text) for text, count in shared.items() if count == most > 0)[:_MOST_SHOWN]
    return replace(declined(question, _OF_HEALTH[intent]), evidence=evidence)


def absence_signals(doubt: Doubt, proposals: Sequence[Proposal]) -> dict[str, float]:
    """A model that is asked about what is not there is also unsure."""
    return {
        "bias": 1.0,
        "said to be there": max(min(doubt.log_odds, _SUREST), -_SUREST),
        "visible": doubt.visible,
        "like the scene": doubt.like_scene,
        "question like the caption": doubt.topical,
        "surest proposal": max((proposal.probability for proposal in proposals), default=0.0),
    }


def absence(signals: Mapping[str, float]) -> float:
    """Above a half, the thing is taken to be missing."""
    return float(expit(sum(_shipped()[name] * value for name, value in signals.items())))


def premise_refusal(
    question: str, scene: SceneGraph, doubts: Sequence[Doubt], proposals: Sequence[Proposal]
) -> Decision | None:
    """None if all that the question takes for granted may be there."""
    chances = [(absence(absence_signals(doubt, proposals)), doubt.thing) for doubt in doubts]
    chance, thing = max(chances, default=(0, ""))
    if chance <= 0.5:
        return None
    refusal = declined(question, f"The photo seems to show no {thing}. If it should, take it again from further back.")
    return replace(refusal, scene=scene, candidates=best_candidates(proposals))


@cache
def _shipped() -> dict[str, float]:
    return json.loads(WEIGHTS.read_bytes())
