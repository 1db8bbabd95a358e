"""Comparing short answers and facts, whatever their case, accents, punctuation and articles."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from kvqa.datasets.benchmark import Question
from kvqa.graphs.facts import Fact
from kvqa.text.words import ARTICLES

_IGNORED = ARTICLES | {"ca"}
# A number keeps its sign and its decimal mark: 1.5 is neither 15 nor -1.5. So do the marks that end B+, B- and C#.
_WORD = re.compile(r"(?:(?:(?<!\w)-)?\d+(?:[.,]\d+)*|[^\W\d_]+)(?:[+#-]++(?!\w))?")


@lru_cache(maxsize=1 << 17)
def plain_words(text: str) -> tuple[str, ...]:
    """The words that count. A text of nothing else, like the grade "A" or the mark "+", is kept."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("−", "-"))
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter) and letter not in "'’")
    words = [re.sub(r",(?!\d{3}(?!\d))", ".", word).replace(",", "") for word in _WORD.findall(bare)]
    return tuple([word for word in words if word not in _IGNORED] or words or bare.split())


def plain(text: str) -> str:
    """One form for "T-shirt", "t shirt" and "the tshirt". Only numbers stay apart."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(plain_words(text)))


def same_fact(one: Sequence[str], other: Sequence[str]) -> bool:
    return list(map(plain, one)) == list(map(plain, other))


def fact_id(fact: Fact) -> str:
    """What follows the file's name in an origin like `facts.json:dbpedia/8657`."""
    return fact.origin.rpartition(":")[2]


def cites_gold(question: Question, evidence: Sequence[Fact]) -> bool | None:
    """Whether all the gold facts are cited, by id or by text; None when the question has none."""
    if not question.facts and not question.fact_ids:
        return None
    by_id = set(question.fact_ids) <= set(map(fact_id, evidence))
    by_text = all(any(same_fact(gold, (f.head, f.relation, f.tail)) for f in evidence) for gold in question.facts)
    return (by_id and bool(question.fact_ids)) or (by_text and bool(question.facts))
