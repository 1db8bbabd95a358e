"""A second reading of a passage, by the language model. It can confirm a span or cast doubt on it, and nothing else."""

import re
from math import exp
from typing import NamedTuple

from kvqa.models.language import language_model
from kvqa.querying.passages.reader import Quote
from kvqa.text.words import STOP_WORDS, answer_key

# A span is read again if its probability lies between these.
_DOUBTFUL = (0.15, 0.75)
# The language model copies something even from a text that has no answer, but is then less sure than this.
_LEAST_REREAD = 0.25
# How often a doubtful span is right once it is confirmed: 16 of 16 on the development questions, less a margin.
_CONFIRMED = 0.85
_MOST_TOKENS = 10
_MOST_CHARACTERS = 600
_NOT_STATED = "not stated"
_EXAMPLES = f"""Answers copied from a text, in as few words as possible.

Text: LORATADINE 10 mg. Swallow one tablet twice daily. 30 tablets.
Question: How many times a day?
Answer: twice
Text: Canoe. Rinse the hull after each trip, or the salt will dull it. The paddles hang in the boathouse.
Question: Who made it?
Answer: {_NOT_STATED}
Text: Eye drops. Put 2 drops in each eye every 4 hours. No more than 8 drops a day.
Question: What is the daily limit?
Answer: 8 drops
Text: Naproxen 250 mg. Take 1 tablet with food.
Question: How much for a child?
Answer: {_NOT_STATED}
Text: Kiln. Let it cool overnight, as a sudden draught causes crazing. Repairs go to Hartley Ltd.
Question: Who do I ring if it breaks?
Answer: Hartley Ltd
"""


class Rereading(NamedTuple):
    agreed: str
    """The span, or the part of it that the language model also gave. Empty if it gave something else."""
    probability: float
    """Of the language model's own answer."""


def reread(question: str, passage: str, span: str) -> Rereading:
    case = f"Text: {' '.join(passage.split())[:_MOST_CHARACTERS]}\nQuestion: {question}\nAnswer:"
    text, log_probability = language_model().write(_EXAMPLES, case, _MOST_TOKENS)
    within = re.search(rf"(?i)(?<!\w){re.escape(text.rstrip('.'))}(?![.,]?\w)", span)
    written, copied = (set(answer_key(each).split()) - (STOP_WORDS - {"1"}) for each in (text, span))
    agreed = within[0] if within and written else span if copied and copied <= written else ""
    return Rereading(agreed, exp(log_probability or 0))


def confirmed(question: str, quote: Quote) -> Quote:
    """A doubtful span of a document is surer if the language model finds it too."""
    if not _DOUBTFUL[0] <= quote.probability < _DOUBTFUL[1]:
        return quote
    agreed, probability = reread(question, quote.passage, quote.text)
    return quote._replace(probability=_CONFIRMED) if agreed and probability >= _LEAST_REREAD else quote
