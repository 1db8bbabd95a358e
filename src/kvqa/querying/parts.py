"""Questions with two parts."""

import re
from collections.abc import Collection
from itertools import takewhile

from kvqa.querying.reader import Reading
from kvqa.querying.vocabulary import Operation
from kvqa.text.names import Word, find_words, word_key

_JOINT = re.compile(r",? (?:and|&) |(?<=\?) (?:and )?", re.IGNORECASE)


def two_parts(reading: Reading, header_words: Collection[str]) -> tuple[str, str] | None:
    """The two questions in one, if it joins two columns' names or the reader takes it to ask for two things."""

    def is_header(word: Word) -> bool:
        return word_key(word.text) in header_words

    question = reading.question
    joints = list(_JOINT.finditer(question))
    for joint in joints if reading.operation[[Operation.CELL, Operation.TEST]].sum() > 0.5 else ():
        before, after = question[: joint.start()], question[joint.end() :]
        first = list(takewhile(is_header, reversed(list(find_words(before)))))
        second = list(takewhile(is_header, find_words(after)))
        if first and second and not before.endswith("?"):
            # "How much protein and fat is in it?" gives each nutrient the words on both sides.
            return before + after[second[-1].end :], before[: first[-1].start] + after
    if reading.two_parts < 0.5 or not joints:
        return None
    joint = next((joint for joint in joints if question[joint.start() - 1] == "?"), joints[-1])
    return question[: joint.start()], question[joint.end() :]
