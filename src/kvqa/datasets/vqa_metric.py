"""The official VQA accuracy (Antol et al. 2015), with the behaviour of GT-Vision-Lab/VQA since March 2021."""

import re
from collections import Counter
from functools import lru_cache

from kvqa.text.words import ARTICLES

_PUNCTUATION = ';/[]"{}()=+\\_-><@`,?!'
_NUMBERS = {
    word: str(n)
    for n, word in enumerate(["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"])
}
_NUMBERS["none"] = "0"
_CONTRACTED = """
    'ow's'at 'twas ain't aren't can't could've couldn't couldn't've didn't doesn't don't hadn't hadn't've hasn't
    haven't he'd he'd've he's how'd how'll how's isn't it'd it'd've it'll ma'am might've mightn't mightn't've must've
    mustn't needn't not've o'clock oughtn't shan't she'd've should've shouldn't shouldn't've somebody'd've somebody'll
    somebody's someone'd someone'd've someone'll someone's something'd something'd've something'll that's there'd
    there'd've there're there's they'd they'd've they'll they're they've wasn't we'd've we've weren't what'll what're
    what's what've when's where'd where's where've who'd who'd've who'll who's who've why'll why're why's won't
    would've wouldn't wouldn't've y'all y'all'd've y'all'll you'd you'd've you'll you're you've
"""
_CONTRACTIONS = {
    word[:at] + word[at + 1 :]: word for word in _CONTRACTED.split() for at, mark in enumerate(word) if mark == "'"
}
_CONTRACTIONS["somebody'd"] = "somebodyd"  # the official table has this one backwards


def _trim(text: str) -> str:
    return text.replace("\n", " ").replace("\t", " ").strip()


@lru_cache(maxsize=1 << 17)
def normalise(answer: str) -> str:
    """The scorer's treatment of punctuation, case, numbers, articles and contractions."""
    text = answer = _trim(answer)
    has_thousands = re.search(r"\d,\d", answer)
    for mark in _PUNCTUATION:
        if mark in answer:
            text = text.replace(mark, "" if has_thousands or f"{mark} " in answer or f" {mark}" in answer else " ")
    text = re.sub(r"\.(?!\d)", "", text, count=32)  # the official code passes re.UNICODE, which is 32, as the count
    words = (_NUMBERS.get(word, word) for word in text.lower().split())
    return " ".join(_CONTRACTIONS.get(word, word) for word in words if word not in ARTICLES)


def vqa_accuracy(answer: str, references: tuple[str, ...]) -> float:
    """The mean of min(matches / 3, 1) over the ways of leaving one reference out.

    When all the references agree, nothing is normalised, so "Dog" fails against "dog".
    """
    unanimous, scores = _scores(references)
    return scores.get(_trim(answer) if unanimous else normalise(answer), 0.0)


@lru_cache(maxsize=1 << 15)
def _scores(references: tuple[str, ...]) -> tuple[bool, dict[str, float]]:
    trimmed = [_trim(reference) for reference in references]
    unanimous, total = len(set(trimmed)) == 1, len(trimmed)
    counts = Counter(trimmed if unanimous else map(normalise, trimmed))
    return unanimous, {text: (k * min(k - 1, 3) + (total - k) * min(k, 3)) / (3 * total) for text, k in counts.items()}
