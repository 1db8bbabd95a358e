"""Answering from prose: a thing's long cells and passages are searched, and a span of one is copied out."""

from kvqa.querying.passages.reader import PassageReader, Quote

__all__ = ["PassageReader", "Quote"]
