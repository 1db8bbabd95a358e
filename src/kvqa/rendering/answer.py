"""What a question gets back: a decision that can show itself in a terminal and in a notebook."""

from dataclasses import dataclass

from kvqa.decision.decision import Decision
from kvqa.rendering.drawing import render_answer
from kvqa.rendering.text import render_text


@dataclass(frozen=True)
class Answer(Decision):
    """An answer with the facts behind it. `answer` is None, with a `reason`, when the question is declined."""

    def __str__(self) -> str:
        return render_text(self)

    def _repr_html_(self) -> str:
        return render_answer(self)
