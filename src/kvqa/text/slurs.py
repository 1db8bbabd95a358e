"""The slurs that commonsense graphs hold and answers must not."""

import re
from functools import cache

from kvqa.home import DATA
from kvqa.text.names import name_key
from kvqa.text.words import ARTICLES

_WORD = re.compile(r"[^\W_]+")


@cache
def _lists() -> tuple[frozenset[str], frozenset[str], frozenset[str]]:
    """The slurs that count as whole terms only, those that count anywhere, and every word that ends one."""
    lines = [line for line in (DATA / "slurs.txt").read_text().splitlines() if not line.startswith("#")]
    forms = [line + ending for line in lines for ending in ("", "s")]
    return (
        frozenset(form[1:] for form in forms if form.startswith("=")),
        frozenset(form for form in forms if not form.startswith("=")),
        frozenset(form.lstrip("=").split()[-1] for form in forms),
    )


def is_slur(text: str) -> bool:
    """Whether the text is or holds a slur. Only whole words count: Niger, raccoons and Maine Coons are innocent."""
    whole, anywhere, last_words = _lists()
    words = _WORD.findall(name_key(text))
    if last_words.isdisjoint(words):
        return False
    pairs = map(" ".join, zip(words, words[1:], strict=False))
    term = " ".join(words[1:] if words[0] in ARTICLES else words)
    return term in whole or not anywhere.isdisjoint([*words, *pairs])
