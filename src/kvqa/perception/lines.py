"""Lines of printed text, and the sentences that they make."""

from collections.abc import Sequence
from typing import NamedTuple

from kvqa.perception.photos import Box


class Line(NamedTuple):
    text: str
    box: Box
    confidences: tuple[float, ...]
    """For each character."""
    upside_down: str = ""
    """What it says the other way up, if that reads as well."""

    @property
    def confidence(self) -> float:
        return mean_confidence(self.confidences)


def mean_confidence(confidences: tuple[float, ...] | list[float]) -> float:
    return sum(confidences) / max(len(confidences), 1)


def _goes_on(above: Line, line: Line) -> bool:
    """Whether a line begins in lower case, or both are words in capitals of one size, stacked as on a sign."""
    if above.text.rstrip().endswith((".", "!", "?")):
        return False
    height = above.box.bottom - above.box.top
    is_stacked = (
        abs(line.box.top - above.box.bottom) < height and abs(line.box.bottom - line.box.top - height) < height / 3
    )
    is_under = line.box.left < above.box.right and above.box.left < line.box.right
    both = f"{above.text}{line.text}".replace(" ", "")
    return line.text.lstrip()[0].islower() or (is_stacked and is_under and both.isupper() and both.isalpha())


def sentences_of(lines: Sequence[Line]) -> tuple[str, ...]:
    """A line of one sign is noise, unless that is a digit."""
    kept = [line for line in lines if len(line.text.strip()) > 1 or line.text.isdigit()]
    joined: list[str] = []
    for number, line in enumerate(kept):
        start = f"{joined.pop()} " if number and _goes_on(kept[number - 1], line) else ""
        joined.append(start + line.text.strip())
    return tuple(joined)
