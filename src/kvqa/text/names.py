"""When two spellings are the same name."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+(?:['’][^\W_]+)*|&")
_PLAIN_WORD = re.compile(r"[a-z0-9]+")
_ACCENT = re.compile("[\u0300-\u036f]")
# Letters that Unicode does not split into a plain letter and an accent.
_LETTERS = str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"})
_SURNAME_FIRST = re.compile(r"([^\W\d][^,\d()]{0,40}), ([^\W\d][^,\d()]{0,40}?)(?:,? ?\(.*\)|, [\d\W]+)?")


class Word(NamedTuple):
    """The characters `start:end` of a text, as `name_words` spells them."""

    start: int
    end: int
    text: str


def name_key(text: str) -> str:
    """The form in which names are compared: letter case, Unicode variants and spacing do not count."""
    if not text.isascii():
        folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
        text = folded.replace("’", "'").replace("‘", "'")
    return " ".join(text.lower().split())


def find_words(text: str) -> Iterator[Word]:
    """The words of a text. A possessive's ending is no part of its word."""
    for match in _WORD.finditer(text):
        written = re.sub(r"['’][sS]$", "", match[0])
        word = name_key(written).replace("'", "")
        if not word.isascii():
            word = _ACCENT.sub("", unicodedata.normalize("NFD", word)).translate(_LETTERS)
        yield Word(match.start(), match.start() + len(written), "and" if word == "&" else word)


def name_words(text: str) -> list[str]:
    """A name's words in lower case, without accents, punctuation and possessive endings."""
    if text.isascii() and "'" not in text and "&" not in text:
        return _PLAIN_WORD.findall(text.lower())
    return [word.text for word in find_words(text)]


def word_key(word: str) -> str:
    """What a word shares with its regular plural. `berry` and `berries` both give `berrie`."""
    if len(word) < 3 or word[-1] not in "sye":
        return word
    if word[-1] == "s" and len(word) > 3 and not word.endswith(("ss", "us")) and word[-2].isalpha():
        word = word[:-1]
    if word[-1] == "y" and word[-2] not in "aeou":
        return word[:-1] + "ie"
    return word[:-1] if len(word) > 3 and word.endswith(("sse", "use", "xe", "che", "she", "oe")) else word


def phrase_key(text: str) -> str:
    """What a name shares with the ways in which a question may spell it."""
    return " ".join(map(word_key, name_words(text))) or name_key(text)


def forename_first(name: str) -> str | None:
    """`Orla Vell` for `Vell, Orla` or `Vell, Orla (1880-1951)`; None for a name of another form."""
    match = _SURNAME_FIRST.fullmatch(name) if ", " in name else None
    return f"{match[2]} {match[1]}" if match else None
