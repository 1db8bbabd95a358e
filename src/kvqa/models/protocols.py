"""What perception asks of a vision-language model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from PIL.Image import Image

BATCH = 12
"""How many photos are perceived together. Each one's keys and values are in memory meanwhile."""


@dataclass(frozen=True)
class Prompt:
    """One user turn, and how the reply is to be produced."""

    text: str
    max_tokens: int = 32
    replies: int = 1
    """How many of the most probable replies are wanted; 1 is greedy decoding."""
    start: str = ""
    """Words put in the model's mouth; they are not part of the reply. Needs `can_score`."""
    options: tuple[str, ...] = ()
    """When given, these replies are scored, in this order, and nothing is generated. Needs `can_score`."""


class Reply(NamedTuple):
    text: str
    log_probability: float | None
    """Of the whole reply; None where the back end does not tell."""


class VisionModel(Protocol):
    can_score: bool
    """Whether `Prompt.start` and `Prompt.options` work."""
    follows_formats: bool
    """Whether the model is capable enough for MAIL's free-form triple prompt."""

    @property
    def name(self) -> str:
        """Identifies the model and whatever changes its output. It enters cache keys, so it holds no secret."""

    def warm_up(self) -> None:
        """Load whatever is loaded on first use."""

    def encode(self, photos: Sequence[Image]) -> list[Any]:
        """Do the work that depends on each RGB photo alone. The views are opaque, and go to `reply`."""

    def reply(self, views: Sequence[Any], prompts: Sequence[Sequence[Prompt]]) -> list[list[list[Reply]]]:
        """Answer each view's independent prompts: [view][prompt][reply]. A view of None means text alone.

        Generated replies come with the greedy one first, then the others from most to least probable.
        """
