"""What a title or a heading says it is about, and documents' titles as a table of things."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from kvqa.knowledge.documents.document import Document, file_words
from kvqa.knowledge.records import Table
from kvqa.knowledge.records.headers import Words
from kvqa.knowledge.records.inference.building import build_table
from kvqa.knowledge.records.inference.cells import gathered
from kvqa.knowledge.records.mentions import head_noun
from kvqa.tabular.table import TEXT
from kvqa.tabular.table import Column as TextColumn
from kvqa.text.names import phrase_key
from kvqa.text.words import STOP_WORDS, classes, lemma

MANUAL = Words("manual|instruction|(?:user|owner|care|start) guide|datasheet|(?:data|care|fact|spec) sheet")
"""Marks the title of a document about one thing."""
POLICY = Words("policy|policie|rule|terms|faq|(?:staff|employee) handbook")
"""Marks the title of a document that need not be about any thing."""
_GENRE = re.compile(
    r"(?i)(?<![\w-])(?:manual|instruction|guide|guideline|handbook|sheet|datasheet|note|care|caring|safety|procedure|"
    r"routine|check|checklist|policy|policies|rule|maintenance|storage|cleaning|using|looking after|tip|information|"
    r"overview|specification|readme|untitled|document|daily|weekly|monthly|general|quick start|operating|"
    r"(?:user|owner|operator)(?:['’]s)?|(?:data|fact|spec|service|repair)(?= (?:sheet|manual)))s?(?![\w-])"
)
"""Words that tell the kind of a document, and not its subject."""
_BREAK = re.compile(r"[:|()\[\],;/?!–—]| - |^\d+(?:\.\d+)*\.? ")


def subjects(heading: str) -> list[str]:
    """The phrases that may name something: `African Elephant` in `Care sheet: the African Elephant`."""
    phrases = []
    for part in _BREAK.split(_GENRE.sub("|", heading)):
        words = part.split()
        telling = [n for n, word in enumerate(words) if word.lower() not in STOP_WORDS and any(map(str.isalnum, word))]
        phrases += [" ".join(words[telling[0] : telling[-1] + 1])] if telling else []
    return phrases


def is_object(phrase: str) -> bool:
    """Whether its noun is most often something that can be seen. "Parking" and "Closing down" are activities."""
    noun = head_noun(phrase)
    is_activity = noun.endswith("ing") or (phrase.split()[0].endswith("ing") and "r" in classes(noun))
    return (classes(noun) or classes(lemma(noun))).lstrip("var")[:1] == "T" and not is_activity


def title_tables(documents: Sequence[Document]) -> list[Table]:
    """One table or none, with a thing for each title's subject. The title and the file's name are its aliases."""
    things: dict[str, tuple[str, list[str]]] = {}
    for document in documents:
        title, file = document.title, file_words(document.source)
        if POLICY.within(title):
            continue
        if name := _name(title) or _name(file):
            things.setdefault(phrase_key(name), (name, []))[1].extend([title, *subjects(file)[:1]])
            continue
        # A file such as notes.md has no subject of its own, and its main headings serve as titles.
        main = (heading for heading, parent in zip(document.headings, document.parents, strict=True) if parent == 0)
        for name in filter(is_object, filter(None, map(_name, main))):
            things.setdefault(phrase_key(name), (name, []))
    if not things:
        return []
    uses = Counter([*things, *(key for _, others in things.values() for key in set(map(phrase_key, others)))])
    names = [name for name, _ in things.values()]
    aliases = ["|".join(dict.fromkeys(a for a in others if uses[phrase_key(a)] == 1)) for _, others in things.values()]
    rows = np.flatnonzero(list(map(bool, aliases)))
    columns = [TextColumn.of("Title", pa.array(names, TEXT))]
    if len(rows):
        columns.append(TextColumn.of("Alias", pa.array([f"{aliases[row]}|" for row in rows], TEXT), rows))
    return [
        build_table("documents", np.zeros(len(names)), [gathered(each, len(names)) for each in columns], name_column=0)
    ]


def _name(title: str) -> str:
    """The title from its first subject to its last, or the longest subject where words such as "manual" part them."""
    if not (found := subjects(title)):
        return ""
    whole = title[title.find(found[0]) : title.rfind(found[-1]) + len(found[-1])]
    return (
        max(found, key=len)
        if _GENRE.search(whole) or not whole
        else whole + ")" * (whole.count("(") > whole.count(")"))
    )
