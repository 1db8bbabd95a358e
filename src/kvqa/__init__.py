"""Answer questions about photos, with the facts behind each answer."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kvqa.errors import InputError, KvqaError, ModelError

if TYPE_CHECKING:
    from kvqa.answerer import Answerer
    from kvqa.rendering.answer import Answer

__all__ = ["Answer", "Answerer", "InputError", "KvqaError", "ModelError"]

_LAZY = {"Answerer": "kvqa.answerer", "Answer": "kvqa.rendering.answer"}


def __getattr__(name: str) -> Any:
    """Import the heavy classes on first use, so that quick commands stay quick."""
    if name not in _LAZY:
        raise AttributeError(name)
    return getattr(import_module(_LAZY[name]), name)
