"""The span of a thing's notes and documents that answers a question."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from kvqa.graphs.facts import Fact
from kvqa.knowledge.documents import Documents
from kvqa.knowledge.documents.ownership import Ownership
from kvqa.knowledge.records import Catalogue, Record
from kvqa.models.encoders import text_encoder
from kvqa.models.spans import span_reader
from kvqa.querying.passages.shortlist import gather


class Quote(NamedTuple):
    text: str
    """Copied exactly from the evidence."""
    probability: float
    """That the text is a right answer."""
    evidence: Fact
    """The thing or the title, the column's header or the heading, and the sentence."""


class PassageReader:
    """Keep one for as long as its knowledge is open: it works out once what each passage is about."""

    def __init__(self, documents: Documents, catalogue: Catalogue) -> None:
        self._catalogue, self._ownership = catalogue, Ownership(documents, catalogue)

    def answer(self, question: str, record: Record | None) -> Quote | None:
        """The likeliest answer, however unlikely; None if there is nothing to read."""
        if not (found := gather(question, record, self._ownership, self._catalogue)):
            return None
        encode, quotes = text_encoder(), []
        closeness = [max(encode([s.text for s in each.passage.sentences]) @ encode([question])[0]) for each in found]
        for passage, is_own, _ in (found[n] for n in np.argsort(closeness)[::-1][:2]):
            lead = ". ".join(passage.headings) + ". "
            text = lead + " ".join(sentence.text for sentence in passage.sentences)
            for span in span_reader().read(question, text, len(lead), 1):
                ends = len(lead) + np.cumsum([len(sentence.text) + 1 for sentence in passage.sentences])
                sentence = passage.sentences[ends.searchsorted(span.start, "right")]
                head = record.name if record and is_own else passage.headings[0]
                evidence = Fact(head, passage.headings[-1], sentence.text, "concept", sentence.origin)
                quotes.append(Quote(text[span.start : span.end], float(expit(span.margin / 2)), evidence))
        return max(quotes, key=lambda quote: quote.probability, default=None)
