"""The questions on documents, each with its knowledge and the thing that it is about. All are model-labelled."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kvqa.knowledge.base import Knowledge
from kvqa.querying.passages import PassageReader

MANUALS = Path(__file__).parent / "manuals"


class Question(NamedTuple):
    sources: tuple[Path, ...]
    thing: str
    text: str
    answers: tuple[str, ...]
    """Phrases of which a right answer holds one. With none, the right reply is a refusal."""

    def accepts(self, answer):
        return any(phrase.casefold() in answer.casefold() for phrase in self.answers)

    def reader_and_record(self):
        knowledge, reader = _opened(self.sources)
        return reader, knowledge.catalogue.named(self.thing)[0]


def manuals(split):
    with (MANUALS / split / "questions.tsv").open(encoding="utf-8") as file:
        return [
            Question((MANUALS / split / folder,), thing, text, tuple(filter(None, answers.split("|"))))
            for folder, thing, text, answers in list(csv.reader(file, delimiter="\t"))[1:]
        ]


@cache
def _opened(sources):
    knowledge = Knowledge.open(sources)
    return knowledge, PassageReader(knowledge.documents, knowledge.catalogue)
