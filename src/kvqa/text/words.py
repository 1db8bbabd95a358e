"""English words: their classes and lemmas."""

import gzip
import re
from functools import cache, lru_cache

from kvqa.home import DATA

ARTICLES = frozenset({"a", "an", "the"})
STOP_WORDS = ARTICLES | frozenset(
    """
    about all also am and any are as at be been being but by can could did do does for from had has have he her here
    him his how i if in into is it its may me might most much my of on one or our she should so some such than that
    their them then there these they this those to us very was we were what when where which while who whom whose why
    will with would you your s image photo picture pictured shown seen kind type sort called
    """.split()  # noqa: SIM905
)

_WORD = re.compile(r"[^\W_]+(?:['’.-][^\W_]+)*")
_NOUN_ENDINGS = (("s", ""), ("ies", "y"), ("es", ""), ("men", "man"))
_VERB_ENDINGS = (("ing", "e"), ("ing", ""), ("ed", "e"), ("ed", ""))


@cache
def _lexicon() -> dict[str, str]:
    """Word to `classes<tab>irregular lemma`; scripts/build_lexicon.py describes the classes."""
    lines = gzip.decompress((DATA / "lexicon.tsv.gz").read_bytes()).decode().splitlines()
    return dict(line.split("\t", 1) for line in lines)


def words(text: str) -> list[str]:
    return [word.removesuffix("'s") for word in _WORD.findall(text.casefold().replace("’", "'"))]


def classes(word: str) -> str:
    """The word's classes as it stands, the most used first; empty for an inflected or unknown word."""
    return _lexicon().get(word, "").partition("\t")[0]


@lru_cache(50_000)
def lemma(word: str) -> str:
    """The singular of a noun, or the base form of a verb."""
    if irregular := _lexicon().get(word, "").partition("\t")[2]:
        return irregular
    # "Hoping" is hope and not hop, but "swinging" is swing and not swinge.
    verb_endings = _VERB_ENDINGS[::-1] if re.search("[^aeiou]{2}(ing|ed)$", word) else _VERB_ENDINGS
    for endings, wanted in ((_NOUN_ENDINGS, set("PTnv")), (verb_endings, {"v"})):
        for ending, replacement in endings:
            base = word.removesuffix(ending) + replacement
            if word.endswith(ending) and len(base) > 2 and not word.endswith("ss") and wanted & set(classes(base)):
                return base
    return word


def degree(word: str) -> int:
    """1 for a comparative ("heavier", "less"), 2 for a superlative, and 0 for any other word."""
    for number, ending, irregular in ((1, "er", "more less fewer better worse"), (2, "est", "most least best worst")):
        stem = word.removesuffix(ending)
        bases = (stem, stem + "e", stem[:-1], stem[:-1] + "y") if len(word) > len(stem) > 2 else ()
        is_regular = not classes(word).startswith(("n", "P")) and any(classes(base).startswith("a") for base in bases)
        if is_regular or word in irregular.split():
            return number
    return 0


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


def denies(relation: str) -> bool:
    """Whether a relation's spoken name makes its facts denials, as `not capable of` does."""
    return any(
        word in ("not", "no", "never", "cannot", "without", "lacks") or word.endswith("n't") for word in words(relation)
    )


@lru_cache(200_000)
def answer_key(text: str) -> str:
    """What the spellings of one answer share: "Racing." and "the races" are one, and so are "Two" and "2"."""
    kept = [_NUMBERS.get(word, word) for word in words(text.replace("-", " ")) if word not in ARTICLES]
    return " ".join(map(lemma, kept)) or text.casefold()


def holds_words(text: str, part: str) -> bool:
    """Whether the part's words occur in the text, whole, in a row, and in any inflection."""
    return f" {answer_key(part)} " in f" {answer_key(text)} "


_NUMBERS = {name: str(n) for n, name in enumerate("zero one two three four five six seven eight nine ten".split())}  # noqa: SIM905


@lru_cache(10_000)
def spoken(relation: str) -> str:
    """A relation's name as words: `AtLocation`, `at_location` and `AT LOCATION` are "at location"."""
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", relation).lower().split())
