"""When two spellings are the same name."""

import unicodedata


def name_key(text: str) -> str:
    """The form in which names are compared: letter case, Unicode variants and spacing do not count."""
    if not text.isascii():
        folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
        text = folded.replace("’", "'").replace("‘", "'")
    return " ".join(text.lower().split())
