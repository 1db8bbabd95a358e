"""The span of a thing's notes and documents that answers a question."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kvqa.graphs.facts import Fact
from kvqa.knowledge.documents import Documents, Passage, Sentence
from kvqa.knowledge.documents.ownership import Found, Ownership
from kvqa.knowledge.records import Catalogue, Record
from kvqa.models.spans import Span, span_reader
from kvqa.querying.passages.shortlist import by_meaning, cell_passages
from kvqa.querying.passages.signals import Signals, probability, signals

_MOST_READ = 3
"""On the development questions, the three nearest passages always hold the answer."""
_SURE = 0.9
"""No further passage is read after a span this likely."""
_LONGEST_QUESTION = 400
"""Characters. The end of a longer question is kept, so that the passage still fits into the model."""
# A word, a code such as AP-310 or a number such as 2.5, which a span must not cut.
_TOKEN = re.compile(r"[$€£¥]?\w+(?:(?:[-'’]|(?<=\d)[.,:/](?=\d))\w+)*%?", re.ASCII)


class Quote(NamedTuple):
    text: str
    """Copied exactly from the evidence."""
    probability: float
    """That the text is a right answer."""
    evidence: Fact
    """The thing or the title, the column's header or the heading, and the sentence."""
    passage: str = ""
    """The thing or the title, and all the sentences around that one."""


class Candidate(NamedTuple):
    """The best span of one passage."""

    text: str
    evidence: Fact
    passage: str
    signals: Signals


class PassageReader:
    """Keep one for as long as its knowledge is open: it works out once what each passage is about."""

    def __init__(self, documents: Documents, catalogue: Catalogue) -> None:
        self._catalogue, self._ownership = catalogue, Ownership(documents, catalogue)

    def answer(self, question: str, record: Record | None) -> Quote | None:
        """The likeliest answer, however unlikely. None if there is nothing to read, and then no model is loaded."""
        return likeliest(self.candidates(question, record))

    def candidates(self, question: str, record: Record | None) -> Iterator[Candidate]:
        asked = _as_in_training(question)
        cells = cell_passages(asked, record, self._catalogue) if record else []
        passages = cells + self._ownership.search(asked, record)
        return read_passages(question, record.name if record else "", passages, cells)


def likeliest(candidates: Iterable[Candidate]) -> Quote | None:
    quotes = []
    for text, evidence, passage, found in candidates:
        quotes.append(Quote(text, probability(found), evidence, passage))
        if quotes[-1].probability >= _SURE:
            break
    return max(quotes, key=lambda quote: quote.probability, default=None)


def read_passages(question: str, name: str, passages: Sequence[Found], cells: Sequence[Found]) -> Iterator[Candidate]:
    """From the passages that are nearest to the question, nearest first. Each is read when it is asked for.

    `name` is that of the thing asked about, and `cells` are those of the passages that come from a table.
    """
    question = _as_in_training(question)
    for found in by_meaning(question, passages)[:_MOST_READ]:
        passage = found.passage
        head = name if found.is_own else passage.headings[0]
        if read := _read(question, head, passage):
            sentence, (start, end, margin) = read
            text = sentence.text[start:end]
            evidence = Fact(head, passage.headings[-1], sentence.text, "concept", sentence.origin)
            whole = " ".join(f"{each.rstrip('.')}." for each in (head, *(one.text for one in passage.sentences)))
            measured = signals(question, text, sentence.text, margin, found.is_own, found in cells)
            yield Candidate(text, evidence, whole, measured)


def _as_in_training(question: str) -> str:
    """With a capital and a question mark, which the model is used to."""
    question = " ".join((question.lower() if question.isupper() else question).split())[-_LONGEST_QUESTION:]
    return question[:1].upper() + question[1:] + "?" * (not question.endswith(("?", ".")))


def _read(question: str, head: str, passage: Passage) -> tuple[Sentence, Span] | None:
    """The best span that lies within one sentence, with its place in that sentence."""
    heading = passage.headings[-1]
    text = f"{head}." if head.casefold() in heading.casefold() else f"{head}. {heading}."
    parts = []
    for sentence in passage.sentences:
        parts.append((len(text) + 1, len(text) + 1 + len(sentence.text)))
        text += " " + sentence.text
    if not (span := span_reader().read(question, text, parts)):
        return None
    sentence, first = next(
        (s, start) for s, (start, end) in zip(passage.sentences, parts, strict=True) if span.start < end
    )
    start, end = span.start - first, span.end - first
    for token in _TOKEN.finditer(sentence.text):
        start = token.start() if token.start() < start < token.end() else start
        end = token.end() if token.start() < end < token.end() else end
    return sentence, Span(
        start, start + len(sentence.text[start:end].rstrip(" .,;:")) if end > start + 1 else end, span.margin
    )
