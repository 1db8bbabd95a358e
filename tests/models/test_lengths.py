import random
import string

import pytest
from tokenizers import Tokenizer

from kvqa.errors import InputError
from kvqa.graphs.scene import SceneGraph
from kvqa.models.hub import fetch
from kvqa.models.lengths import estimate_tokens
from kvqa.models.vision import DEFAULT_MODEL
from kvqa.request import check

ENGLISH = "We found this in my grandmother's kitchen, next to the stove. What was it used for, and how old is it? " * 19


def gibberish(alphabet):
    return "".join(random.Random(0).choices(alphabet, k=2000))


@pytest.mark.parametrize(
    "text",
    [
        ENGLISH,
        "🧉" * 700,
        *map(gibberish, [string.digits, string.ascii_letters, string.printable, string.ascii_lowercase + " " * 8]),
    ],
    ids=lambda text: ascii(text[:8]),
)
def test_the_estimate_is_near_the_tokenizers_count(text):
    tokenizer = Tokenizer.from_file(str(fetch(DEFAULT_MODEL) / "tokenizer.json"))
    assert 0.7 < estimate_tokens(text) / len(tokenizer.encode(text)) < 1.5


def test_text_of_many_tokens_is_refused_as_a_question_and_as_choices(cases):
    for text in ((cases / "layouts" / "long-digits.txt").read_text(), "🧉" * 700, gibberish(string.ascii_letters)):
        for question, choices in ((text, ()), ("Which?", [text[:300], text[300:]])):
            with pytest.raises(InputError, match="tokens long, past the limit of 600"):
                check(SceneGraph(), question, choices, None)


def test_the_longest_english_question_is_taken():
    assert check(SceneGraph(), ENGLISH, (), None).question == ENGLISH.strip()
