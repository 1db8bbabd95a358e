"""The knowledge and the reasoners that visitors choose from. A request names a label here, never a path."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kvqa.errors import InputError


@dataclass(frozen=True)
class Offer:
    """The `Answerer` arguments on offer by label, and the labels in use where a request names none."""

    offered: dict[str, str]
    default: tuple[str, ...]

    @classmethod
    def of(cls, default: Sequence[str], others: Iterable[str]) -> "Offer":
        labels: dict[str, str] = {}
        for source in dict.fromkeys([*default, *others]):
            name = label = Path(source).name or source
            copy = 1
            while label in labels.values():
                copy += 1
                label = f"{name} ({copy})"
            labels[source] = label
        return cls({label: source for source, label in labels.items()}, tuple(labels[source] for source in default))

    def source(self, label: str, what: str) -> str:
        if label not in self.offered:
            raise InputError(f"no {what} called {label[:80]!r} is on offer; there is {', '.join(self.offered)}")
        return self.offered[label]
