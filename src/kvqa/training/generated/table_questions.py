"""Questions about a photo of something in a user's tables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from kvqa.graphs.scene import Triple
from kvqa.training.generated.catalogue import Column, Domain, domains
from kvqa.training.generated.patterns import expand, phrase, pool, sentence
from kvqa.training.generated.question import GeneratedQuestion, Kind, Split
from kvqa.training.generated.scenes import draw_scene
from kvqa.training.generated.tables import draw_workbook

SHARES: dict[Kind, int] = {
    "one-hop": 40,
    "two-hop": 20,
    "identify": 8,
    "empty-cell": 7,
    "missing-column": 9,
    "named": 4,
    "reverse": 3,
    "visible": 9,
}
UNLISTED_SHARE = 0.04
_VAGUE_ANSWERS = "unknown|yes|no|none|not sure|nothing|1|2|10|100|0|small|large|old|new|home|outside|China|metal|man"


def generate(count: int, seed: int, split: Split) -> list[GeneratedQuestion]:
    """A larger count extends the list that a smaller one gives."""
    return [_Draft(f"generated-{split}-{seed}-{index}", split).finish() for index in range(count)]


@dataclass
class _Asked:
    wording: str
    guesses: Sequence[str]
    answer: str | None = None
    path: tuple[Triple, ...] = ()
    named: str | None = None


class _Draft:
    """Draws tables and a photo, then edits the cells that the kind of question needs filled or empty."""

    def __init__(self, identifier: str, split: Split) -> None:
        self.identifier, self.split = identifier, split
        self.rng = rng = Random(identifier)
        self.kind = kind = rng.choices(list(SHARES), list(SHARES.values()))[0]
        self.domain = domain = rng.choice(domains(split))
        self.column = self._choose_column()
        tiny = kind not in ("named", "reverse", "empty-cell") and rng.random() < 0.12
        by_noun = kind != "identify" and rng.random() < (0.6 if tiny else 0.03)
        names = domain.nouns if by_noun else pool(domain.names, 56)
        self.book = draw_workbook(
            domain, split, rng, names=names, asked=self.column, tiny=tiny, joined=kind == "two-hop"
        )
        self.table = self.book.main
        self.entity = rng.choice(list(dict.fromkeys(entity for entity, _ in self.table.cells)))
        self.listed = rng.random() >= UNLISTED_SHARE or by_noun or kind in ("empty-cell", "missing-column")
        in_name = [noun for noun in domain.nouns if noun in self.entity.lower()]
        self.noun = self.entity if by_noun else rng.choice(in_name or domain.nouns)
        self.scene, self.sights = draw_scene([self.noun], domain.setting, rng)

    def finish(self) -> GeneratedQuestion:
        asked: _Asked = getattr(self, "_" + self.kind.replace("-", "_"))()
        answered = asked.answer is not None and (self.listed or self.kind in ("named", "reverse", "visible"))
        subject, facts = self.entity if self.listed else None, self.book.facts()
        heads = {fact.head for fact in facts}
        return GeneratedQuestion(
            id=self.identifier,
            domain=self.domain.name,
            kind=self.kind,
            question=self._as_typed(asked),
            facts=facts,
            columns=tuple(self.table.headers.values()),
            noun=self.noun,
            subject=subject,
            lookalikes=tuple(entity for entity in self.table.entities if entity != subject and entity in heads),
            scene=self.scene,
            answers=(str(asked.answer),) if answered else (),
            path=asked.path if answered else (),
            guesses=tuple(asked.guesses),
            named=asked.named,
        )

    def _choose_column(self) -> Column:
        own, shared = ([c for c in group if self._suits(c)] for group in (self.domain.own, self.domain.shared))
        return self.rng.choice(
            own if own and self.rng.random() < (0.35 if self.kind == "two-hop" else 0.65) else shared
        )

    def _suits(self, column: Column) -> bool:
        if self.kind == "two-hop":
            return bool(column.link)
        if self.kind == "reverse":
            return len(pool(column.values)) > 3 and max(map(len, pool(column.values))) < 30
        return self.kind != "empty-cell" or "seen" not in column.topics

    def _one_hop(self) -> _Asked:
        return self._look_up(self.entity)

    def _named(self) -> _Asked:
        other = self.rng.choice([entity for entity in self.table.entities if entity != self.entity])
        asked = self._look_up(other)
        asked.named = other
        return asked

    def _look_up(self, entity: str) -> _Asked:
        fact = self.table.fill(entity, self.column, self.rng)
        return _Asked(self._wording(self.column), self._guess(self.column), fact.tail, (fact,))

    def _two_hop(self) -> _Asked:
        rng, second = self.rng, self.book.linked[self.column]
        relation = rng.choice(list(second.headers))
        link = self.table.fill(self.entity, self.column, rng)
        fact = second.fill(link.tail, relation, rng)
        wording = self._wording(relation).replace("@", expand(rng.choice(self.column.references), rng))
        gap = rng.random()
        if gap < 0.05 and sum(entity == self.entity for entity, _ in self.table.cells) > 1:
            del self.table.cells[self.entity, self.column]
        elif gap < 0.11:
            del second.cells[link.tail, relation]
        else:
            return _Asked(wording, self._guess(relation), fact.tail, (link, fact))
        return _Asked(wording, self._guess(relation))

    def _identify(self) -> _Asked:
        others = [noun for noun in (*self.domain.nouns, "unknown", "object") if noun != self.noun]
        guesses = [self.noun, *self.rng.sample(others, self.rng.randint(2, 4))]
        return _Asked(phrase("identify", self.split, self.rng).replace("$", self.noun), guesses, self.entity)

    def _empty_cell(self) -> _Asked:
        """The lookalikes keep their values. A near column might answer instead, so it is emptied too."""
        others = [column for column in self.table.headers if not column.near(self.column)]
        if not others:
            self.kind = "one-hop"
            return self._one_hop()
        self.table.fill(self.entity, self.rng.choice(others), self.rng)
        for entity in self.table.entities[:2]:
            self.table.fill(entity, self.column, self.rng)
        for column in filter(self.column.near, self.table.headers):
            self.table.cells.pop((self.entity, column), None)
        return _Asked(self._wording(self.column), self._guess(self.column))

    def _missing_column(self) -> _Asked:
        present = self.table.headers
        words = frozenset().union(*map(_header_words, present))
        source = self.domain if self.rng.random() < 0.75 else self.rng.choice(domains(self.split))
        absent = [
            column
            for column in (*source.own, *source.own, *self.domain.shared)
            if "seen" not in column.topics
            and not any(map(column.near, present))
            # Tags are least complete between domains, so there one word in common is enough to rule a column out.
            and (_belongs(column, self.domain) or words.isdisjoint(_header_words(column)))
        ]
        if not absent:
            self.kind = "one-hop"
            return self._one_hop()
        column = self.rng.choice(absent)
        return _Asked(self._wording(column), self._guess(column))

    def _reverse(self) -> _Asked:
        rng, column = self.rng, self.column
        fact = self.table.fill(rng.choice(self.table.entities), column, rng)
        for (entity, other), value in self.table.cells.items():
            if value == fact.tail and entity != fact.head and other in self.table.values:
                rest = [text for text in self.table.values[other] if text != value]
                self.table.cells[entity, other] = rng.choice(rest)
        wording = phrase("reverse", self.split, rng).replace("$", column.label)
        if column.reverse_wordings and rng.random() < 0.7:
            wording = expand(rng.choice(column.reverse_wordings), rng)
        guesses = [self.noun, *rng.sample(("this one", "left", "right", "first", "none", "unknown"), 3)]
        return _Asked(wording.replace("%", fact.tail), guesses, fact.head, (fact,))

    def _visible(self) -> _Asked:
        """The guesses hold the answer, mostly in first place: here the vision model is informed."""
        rng, sight = self.rng, self.rng.choice(self.sights)
        others = [option for option in sight.options if option != sight.answer]
        guesses = rng.sample(others, min(len(others), rng.randint(2, 4)))
        guesses.insert(0 if rng.random() < 0.8 else 1, sight.answer)
        path = tuple(triple for triple in self.scene.triples if triple == sight.triple)
        return _Asked(sight.wording(self.split, rng), guesses, sight.answer, path)

    def _wording(self, column: Column) -> str:
        if self.rng.random() < 0.25:
            return phrase("direct", self.split, self.rng).replace("$", column.label)
        return expand(self.rng.choice(column.wordings), self.rng)

    def _guess(self, column: Column) -> list[str]:
        """Drawn without a look at the table, so right only by chance."""
        values = pool(column.values)
        typed = [" ".join(value.split(", ")[0].split()[:3]) for value in self.rng.sample(values, min(3, len(values)))]
        guesses = list(dict.fromkeys([*typed, *self.rng.sample((self.noun, *pool(_VAGUE_ANSWERS)), 3)]))
        guesses = guesses[: self.rng.randint(3, 5)]
        self.rng.shuffle(guesses)
        return guesses

    def _as_typed(self, asked: _Asked) -> str:
        rng = self.rng
        thing = asked.named or phrase("thing", self.split, rng).replace("$", self.noun)
        if self.listed and self.kind in ("one-hop", "two-hop", "empty-cell") and rng.random() < 0.05:
            thing = self.entity
        if thing == self.noun or thing in self.domain.nouns:
            thing = f"the {thing}"
        wording = asked.wording.replace("@'s", "its") if thing in ("it", "this") else asked.wording
        if thing == "it":
            wording = re.sub(r"\bthe ([a-z]+(?: [a-z]+)?) of @(?=\.?$)", r"its \1", wording)
        if self.kind == "identify" and thing == f"the {self.noun}":
            thing = "this"
        text = sentence(wording.replace("@", thing))
        if rng.random() < 0.1:
            text = f"{phrase('opening', self.split, rng)} {text}"
        return text.lower().rstrip("?.") if rng.random() < 0.08 else text


def _belongs(column: Column, domain: Domain) -> bool:
    return column in domain.own or column in domain.shared


@cache
def _header_words(column: Column) -> frozenset[str]:
    return frozenset(re.findall(r"[a-z]{4,}", " ".join(column.headers).lower()))
