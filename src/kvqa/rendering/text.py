"""An answer as the terminal shows it."""

from kvqa.decision.decision import QUERY, Decision, Step
from kvqa.graphs.facts import Fact
from kvqa.text.relations import has_wording, in_words

_FROM = {"knowledge": "from the knowledge", "scene": "from the scene", "model": "from the models alone"}
# Less likely alternatives are noise to a reader.
LEAST_SHOWN = 0.01
# An answer that is more likely wrong than right is called a guess.
GUESS_BELOW = 0.5


def render_text(answer: Decision) -> str:
    sure = f"confidence {answer.confidence:.0%}" + ("" if answer.calibrated else ", not calibrated")
    sure = f"a guess, {sure}" if answer.confidence < GUESS_BELOW else sure
    declined = answer.answer is None
    lines = [f"No answer. {answer.reason}" if declined else f"{answer.answer}  ({sure}; {_FROM[answer.source]})"]
    lines += [answer.reason] if answer.reason and not declined else []
    lines += map(_fact, answer.evidence)
    others = [each for each in answer.candidates if each.answer != answer.answer and each.confidence >= LEAST_SHOWN]
    for title, listed in (("Recognised", answer.recognised), ("Alternatives", () if declined else others)):
        if listed:
            lines.append(f"{title}: " + ", ".join(f"{each.answer} ({each.confidence:.0%})" for each in listed))
    for number, step in enumerate(answer.steps, start=1):
        lines += _step(number, step)
    return "\n".join([*lines, *([f"Scene: {answer.scene.caption}"] if answer.scene.caption else [])])


def _step(number: int, step: Step) -> list[str]:
    if step.module == QUERY:
        return [f"Read as: {step.base_query}"]
    queries = f"base: {step.base_query}; visual: {step.visual_query}; external: {step.external_query}"
    attended = f"  attends to {', '.join(step.nodes)}"
    return [f"Step {number}, {step.module} ({queries})", attended, *map(_fact, step.facts)]


def _fact(fact: Fact) -> str:
    if has_wording(fact.relation) or (fact.graph, fact.origin) == ("scene", "photo"):
        return f"  {fact.head} {in_words(fact.relation)} {fact.tail}  [{fact.origin}]"
    return f"  {fact.head} | {fact.relation} | {fact.tail}  [{fact.origin}]"
