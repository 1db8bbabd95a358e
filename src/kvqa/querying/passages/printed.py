"""The span of a photo's own text that answers a question. A label is terse, so two models must read it alike."""

import re
from collections.abc import Sequence
from itertools import pairwise

from kvqa.knowledge.documents import Passage, Sentence
from kvqa.knowledge.documents.ownership import Found
from kvqa.knowledge.documents.sentences import passage_starts
from kvqa.querying.passages.reader import Quote, likeliest, read_passages
from kvqa.querying.passages.rereading import reread

_LABEL = "Label"
# Below this probability, a span is not worth a second reading.
_LEAST_SPAN = 0.3
# Besides agreeing, one of the two must be this sure: the span reader, or the language model.
_SURE_SPAN, _SURE_REREADING = 0.85, 0.3


def printed_quote(question: str, printed: Sequence[str]) -> Quote | None:
    """`printed` holds the photo's sentences. None unless the span reader and the language model agree."""
    sentences = [Sentence(text, "photo") for text in printed]
    parts = pairwise([*passage_starts(printed), len(printed)]) if printed else ()
    passages = [Found(Passage((_LABEL,), tuple(sentences[start:end])), True, 0) for start, end in parts]
    quote = likeliest(read_passages(question, _LABEL, passages, ()))
    if not quote or quote.probability < _LEAST_SPAN:
        return None
    if any(map(str.isdigit, quote.text)) and not re.search(r"[^\W\d]{2}", quote.evidence.tail):
        return None  # Only the photo shows what a number on its own is the number of.
    agreed, probability = reread(question, quote.passage.removeprefix(f"{_LABEL}. "), quote.text)
    if not agreed or (quote.probability < _SURE_SPAN and probability < _SURE_REREADING):
        return None
    return quote._replace(text=agreed, probability=1 - (1 - quote.probability) * (1 - probability))
