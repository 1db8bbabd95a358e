"""What a language model knows: its opinion of some answers, given the scene, the text read and the best fact."""

from collections.abc import Sequence
from math import log

from kvqa.graphs.coupled import CoupledGraphs
from kvqa.models.language import language_model
from kvqa.text.relations import in_words
from kvqa.text.slurs import is_slur
from kvqa.text.words import answer_key

# Each word costs about 4 ms, so the model is told little.
_MOST_ENTITIES = 4
_MOST_CHARACTERS = 120
# The model follows a fact even where it is beside the point, so it gets one only if the ranker is this sure of it.
_LEAST_RELEVANCE = log(0.25)


def _case(scene: str, others: str, printed: str, facts: str, question: str) -> str:
    lines = {"Photo": scene, "Also": others, "Text": printed, "Fact": facts, "Question": question}
    return "".join(f"{title}: {' '.join(line.split())}\n" for title, line in lines.items() if line) + "Answer:"


_EXAMPLES = "Questions about photos, answered in a word or two from common knowledge.\n\n" + "".join(
    f"{_case(*case)} {answer}\n"
    for *case, answer in [
        ("A man carries a board along a beach.", "waves, sky", "", "",
         "What pulls on the water here twice a day?", "moon"),
        ("A bowl of noodles with chopsticks.", "table", "", "rice is a kind of grain",
         "Which grain is most likely in this dish?", "wheat"),
        ("A red tractor stands in a field.", "", "", "farmer can drive a tractor",
         "Who usually works with this machine?", "farmer"),
        ("A van is parked by a shop.", "street, door", "Boulangerie Martin. Ouvert", "",
         "Which country is this?", "france"),
        ("A woman plays a violin on a stage.", "curtain", "", "",
         "What is she drawing across the instrument?", "bow"),
        ("Two penguins stand on a rock.", "sea", "", "",
         "Where do these birds live in the wild?", "antarctica"),
        ("A kettle sits on a gas stove.", "tiles, pan", "", "stove is used for cooking",
         "What is the metal object used for?", "boiling water"),
    ]
)  # fmt: skip


def recall(graphs: CoupledGraphs, printed: Sequence[str], answers: Sequence[str]) -> dict[str, float]:
    """The log-probability of each answer, and then of any others that the model itself finds probable."""
    scene, concepts = graphs.scene, graphs.concepts
    first = scene.caption.partition(". ")[0].rstrip(".")[: 2 * _MOST_CHARACTERS]
    relevance = concepts.relevance.max(0)
    facts = concepts.cite(concepts.refs[relevance >= relevance.max(initial=_LEAST_RELEVANCE)][:1].tolist())
    case = _case(
        f"{first}.",
        ", ".join([entity for entity in scene.entities if entity not in first.lower()][:_MOST_ENTITIES]),
        " ".join(printed)[:_MOST_CHARACTERS],
        "; ".join(f"{fact.head} {in_words(fact.relation)} {fact.tail}" for fact in facts)[:_MOST_CHARACTERS],
        graphs.question,
    )
    replies = language_model().weigh(_EXAMPLES, case, answers)
    found = {answer: reply.log_probability or 0.0 for answer, reply in zip(answers, replies, strict=False)}
    for text, log_probability in replies[len(answers) :]:
        if text and not is_slur(text) and answer_key(text) not in map(answer_key, found):
            found[text.lower()] = log_probability or 0.0
    return found
