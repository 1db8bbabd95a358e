"""What speaks for or against a span, and the probability that it is right."""

import json
from functools import cache

import numpy as np
from scipy.special import expit

from kvqa.home import DATA
from kvqa.models.encoders import text_encoder
from kvqa.text.units import CURRENCIES, convert, find_quantities
from kvqa.text.words import content_words, lemma

WEIGHTS = DATA / "passages.json"
"""A logistic regression on the signals, which scripts/fit_passages.py fits."""
_MEASURES = {
    "°C": "What temperature? How hot or cold?",
    "kg": "What weight? How heavy? How many grams?",
    "m": "What size or distance? How long, wide, high or far?",
    "l": "What volume? How many litres?",
    "h": "How long does it take or last? How often? How old?",
    "bar": "What pressure?",
    "km/h": "What speed? How fast?",
    "W": "What power? How many watts?",
    "J": "How much energy? How many calories?",
    "$": "What price? How much does it cost?",
}
"""A unit of each kind, and how people ask for such a quantity. Questions are compared with these by meaning."""

Signals = dict[str, float]


def signals(question: str, span: str, sentence: str, margin: float, is_own: bool, is_cell: bool) -> Signals:
    asked, said, answered, *measures = text_encoder()([question, sentence, span, *_MEASURES.values()]).astype(
        np.float32
    )
    wanted = dict(zip(_MEASURES, np.array(measures) @ asked, strict=True))
    quantities, words = find_quantities(span), _lemmas(question)
    given = [wanted[kind] for quantity in quantities for kind in _MEASURES if _is_of_kind(quantity.unit, kind)]
    found = {
        "margin": margin,
        "sentence_closeness": said @ asked,
        "span_closeness": answered @ asked,
        # The reader is sure too easily of a sentence that shares the question's words and lacks what it asks for.
        "shared_words": len(words & _lemmas(sentence)) / max(len(words), 1),
        "other_measure": max(wanted.values()) - max(given) if given else 0,
        "no_number": 0 if quantities else max(wanted.values()),
        "general": not is_own,
        "cell": is_cell,
    }
    return {name: float(value) for name, value in found.items()}


def probability(found: Signals, weights: Signals | None = None) -> float:
    weights = weights or _shipped()
    return float(expit(weights["bias"] + sum(weights[name] * value for name, value in found.items())))


@cache
def _shipped() -> Signals:
    return json.loads(WEIGHTS.read_bytes())


def _lemmas(text: str) -> set[str]:
    return set(map(lemma, content_words(text)))


def _is_of_kind(unit: str, kind: str) -> bool:
    return kind == "$" if unit in CURRENCIES else bool(unit) and convert(1, unit, kind) is not None
