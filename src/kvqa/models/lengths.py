"""How long a text is to a language model, without loading one."""

import re

from kvqa.text.words import classes, lemma

_LETTERS_A_TOKEN = 8  # in an English word; most words are one token
_ODD_LETTERS_A_TOKEN = 1.5  # in a run of letters that is no word


def estimate_tokens(text: str) -> int:
    """About what SmolVLM's tokenizer gives, which spends a token on each digit and on each byte of a rare character."""
    tokens = 0
    for word, other in re.findall(r"([A-Za-z]+)|([^A-Za-z]+)", text):
        if word:
            is_english = len(word) <= 4 and word[1:].islower() or classes(lemma(word.lower()))
            tokens += 1 + int((len(word) - 1) / (_LETTERS_A_TOKEN if is_english else _ODD_LETTERS_A_TOKEN))
        else:
            tokens += len(other.removesuffix(" ").encode())  # a space joins the word after it
    return tokens
