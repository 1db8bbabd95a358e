"""The user's documents as passages: how they are read, indexed, and tied to the things that they are about."""

from kvqa.knowledge.documents.collection import Documents
from kvqa.knowledge.documents.document import Document, Passage, Sentence

__all__ = ["Document", "Documents", "Passage", "Sentence"]
