"""The reasoners by name. Importing this loads no PyTorch."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from kvqa.errors import InputError

if TYPE_CHECKING:
    from kvqa.reasoning.base import Reasoner

REASONERS = {
    "mail": "kvqa.reasoning.mail:Mail",
    "nsm": "kvqa.reasoning.stepwise.nsm:Nsm",
    "xnm": "kvqa.reasoning.stepwise.xnm:Xnm",
}


def build_reasoner(kind: str, size: int, settings: dict[str, Any]) -> "Reasoner":
    """An untrained reasoner for a text encoder whose vectors have this `size`."""
    try:
        return resolve_name(REASONERS[kind])(size, **settings)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"cannot build the reasoner {kind} with {settings}: {error}") from error


def as_published(kind: str) -> dict[str, Any]:
    """The settings that turn off what we added to a reasoner."""
    steps = {} if kind == "mail" else {"queries_only": True, "search_store": True}
    return {"features": False, "direct_score": False, **steps}
