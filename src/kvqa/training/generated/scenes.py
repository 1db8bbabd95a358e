"""Imagined photos, and questions about what they show."""

from dataclasses import dataclass
from random import Random

from kvqa.graphs.scene import SceneGraph, Triple
from kvqa.training.generated.patterns import alternatives, expand, phrase, read_data, sentence
from kvqa.training.generated.question import Split


@dataclass(frozen=True)
class Sight:
    """Something visible: how to ask for it, the answer, answers of its type, and the triple that would record it."""

    topic: str
    about: str
    answer: str
    options: tuple[str, ...]
    triple: Triple | None

    def wording(self, split: Split, rng: Random) -> str:
        return phrase(self.topic, split, rng).replace("$", self.about)


def draw_scene(nouns: list[str], setting: str, rng: Random) -> tuple[SceneGraph, list[Sight]]:
    """A scene around the first noun that also shows the others. It records only some of the sights."""
    data = read_data("words")
    words = {key: alternatives(text) for key, text in (data["scene"] | data["settings"][setting]).items()}
    noun, sights = nouns[0], []

    def see(topic: str, kind: str, head: str, relation: str, about: str = "") -> Triple:
        options = tuple(word for word in words[kind] if word not in nouns)
        triple = Triple(head, relation, rng.choice(options))
        sights.append(Sight(topic, about, triple.tail, options, triple))
        return triple

    place, prop = see("surface", "surfaces", noun, "at_location"), see("beside", "props", noun, "next_to")
    colour, back = see("colour", "colours", noun, "has_color"), see("background", "backs", noun, "in_front_of")
    optional = [colour, back, Triple(noun, "has_property", rng.choice(words["looks"]))]
    optional += [see("other_colour", "colours", part.tail, "has_color", part.tail) for part in (place, prop)]
    optional.append(Triple(prop.tail, "at_location", place.tail))
    triples = [place, prop, *(Triple(other, "next_to", noun) for other in nouns[1:])]
    company = ""
    if rng.random() < 0.3:
        person = rng.choice(words["people"])
        triples.append(Triple(person, "next_to", noun))
        optional.append(see("holding", "held", person, "holds", person))
        optional.append(see("wearing", "clothes", person, "wears", person))
        optional.append(see("doing", "actions", person, "intends_to", person))
        company = f" A {person} is nearby."
    triples += rng.sample(optional, min(len(optional), max(2, rng.randint(5, 10) - len(triples))))
    things = [t.tail for t in triples if t.relation not in ("has_color", "has_property", "intends_to")]
    entities = tuple(dict.fromkeys([*nouns, *(t.head for t in triples), *things]))
    shown = " and a ".join([f"{colour.tail} {noun}" if colour in triples else noun, *nouns[1:]])
    caption = expand(f"{{a/The image shows a/a photo of a/There is a}} {shown} on a {place.tail}, next to a ", rng)

    absent = rng.choice([word for word in words["props"] if word not in entities])
    about, answer = rng.choice(((prop.tail, "yes"), (absent, "no")))
    sights.append(Sight("presence", about, answer, words["verdicts"], None))
    about = rng.choice((colour.tail, rng.choice(words["colours"])))
    sights.append(Sight("is_colour", about, "yes" if about == colour.tail else "no", words["verdicts"], None))
    sights.append(Sight("photo", "", rng.choice(("yes", "no")), words["verdicts"], None))
    counted = rng.choice((noun, prop.tail))
    plural = counted + ("es" if counted.endswith(("s", "x", "ch", "sh")) else "s")
    sights += 2 * [Sight("count", plural, rng.choice(words["counts"]), words["counts"], None)]
    return SceneGraph(sentence(f"{caption}{prop.tail}.{company}"), entities, tuple(triples)), sights
