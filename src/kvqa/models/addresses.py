"""Naming a model server in what gets stored and shared."""

import re


def without_secrets(name: str) -> str:
    """A server's address without the password or the key that it may hold; any other text as it is."""
    return re.sub(r"(?<=://)[^/]*@|\?[^#]*", "", name) if "://" in name else name
