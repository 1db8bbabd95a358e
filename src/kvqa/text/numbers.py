"""Numbers in a text, written in digits or in English words."""

import re
from typing import NamedTuple

from text_to_num import text2num

POINT_DECIMAL = r"(?:\d+|[1-9]\d{0,2}(?:,\d{2})*(?:,\d{3})+)(?:\.\d+)?|\.\d+"
"""Digits as English writes them: 1,234.50, and India's 1,23,456."""
COMMA_DECIMAL = r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?"
"""Digits as most of Europe writes them: 1.234,50."""
FRACTIONS = {"½": 1 / 2, "¼": 1 / 4, "¾": 3 / 4, "⅓": 1 / 3, "⅔": 2 / 3, "⅛": 1 / 8}

# Digits that follow a letter, or that a hyphen, colon or slash ties to more, belong to a code, a time or a date.
_DIGITS = re.compile(
    r"(?<![\w.,:/])(?<!\w-)(?P<sign>[-−])?"
    r"(?:(?:(?P<whole>\d{1,9}) )?(?P<above>[1-9])/(?P<below>[2348]|16)"
    rf"|(?P<before>\d{{0,9}}) ?(?P<fraction>[{''.join(FRACTIONS)}])"
    r"|(?P<digits>\d{1,30}(?:[.,]\d{1,30}){0,6}|\.\d{1,30}))"
    r"(?![-.,:/]?\d)(?P<thousands>k\b)?"
)
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_SCALE = re.compile(rf" ({'|'.join(_SCALES)})\b| and a half\b", re.IGNORECASE | re.ASCII)
_PHRASE = re.compile(
    rf"\b(?:(?P<half>half)(?: an?\b)?|a(?= (?:{'|'.join(_SCALES)})\b))(?![\w-])", re.IGNORECASE | re.ASCII
)
_WORD = re.compile(r"[A-Za-z]+")
# "Nine hundred and ninety nine thousand nine hundred and ninety nine" has eleven.
_MOST_WORDS = 12


class Number(NamedTuple):
    """The characters `start:end` of a text, and their value."""

    start: int
    end: int
    value: float


def find_numbers(text: str) -> list[Number]:
    """In order, without overlaps. `1,200` is read as in English, and `1,5` as one and a half."""
    found = [*_in_digits(text), *_in_words(text)]
    found += [Number(*match.span(), 0.5 if match["half"] else 1) for match in _PHRASE.finditer(text)]
    numbers: list[Number] = []
    for start, end, value in sorted(found):
        if numbers and start < numbers[-1].end:
            continue
        while scale := _SCALE.match(text, end):
            end, value = scale.end(), value * _SCALES[scale[1].lower()] if scale[1] else value + 0.5
        numbers.append(Number(start, end, value))
    return numbers


def _in_digits(text: str) -> list[Number]:
    numbers = []
    for match in _DIGITS.finditer(text):
        if match["above"]:
            value = int(match["whole"] or 0) + int(match["above"]) / int(match["below"])
        elif match["fraction"]:
            value = int(match["before"] or 0) + FRACTIONS[match["fraction"]]
        elif re.fullmatch(POINT_DECIMAL, match["digits"]):
            value = float(match["digits"].replace(",", ""))
        elif re.fullmatch(COMMA_DECIMAL, match["digits"]):
            value = float(match["digits"].replace(".", "").replace(",", "."))
        else:
            continue
        numbers.append(Number(*match.span(), value * (-1 if match["sign"] else 1) * (1e3 if match["thousands"] else 1)))
    return numbers


def _in_words(text: str) -> list[Number]:
    """From each word, the longest run of words that is one number."""
    words = list(_WORD.finditer(text))
    numbers: list[Number] = []
    for place, first in enumerate(words):
        if (numbers and first.start() < numbers[-1].end) or _value(first[0]) is None:
            continue
        for last in reversed(words[place : place + _MOST_WORDS]):
            if last[0].lower() != "and" and (value := _value(text[first.start() : last.end()])) is not None:
                numbers.append(Number(first.start(), last.end(), value))
                break
    return numbers


def _value(words: str) -> float | None:
    whole, _, decimals = words.lower().partition(" point ")
    if whole in ("o", "and") or not re.fullmatch(r"[a-z -]+", whole):
        return None
    try:
        return float(f"{text2num(whole, 'en')}.{''.join(str(text2num(word, 'en')) for word in decimals.split())}")
    except ValueError:
        return None
