"""Drawing one user's tables from a domain."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from kvqa.graphs.scene import Triple
from kvqa.training.generated.catalogue import Column, Domain, linked_columns
from kvqa.training.generated.patterns import pool
from kvqa.training.generated.question import Split

_STYLES: tuple[Callable[[str], str], ...] = (
    str,
    str,
    str.capitalize,
    str.title,
    lambda header: header.replace(" ", "_"),
    lambda header: header.replace(" ", "_").lower(),
    lambda header: re.sub(r" (\w)", lambda match: match[1].upper(), header),
)
_MEASURE = re.compile(r"<[\d.-]+> ?([^\s|<{+]+(?: [a-z]+)?)")


@dataclass
class Table:
    entities: list[str]
    headers: dict[Column, str]
    values: dict[Column, Sequence[str]]
    cells: dict[tuple[str, Column], str]

    def fill(self, entity: str, column: Column, rng: Random) -> Triple:
        """The fact in that cell, which gets a value if it was empty."""
        value = self.cells.setdefault((entity, column), rng.choice(self.values[column]))
        return Triple(entity, self.headers[column], value)

    def facts(self) -> list[Triple]:
        return [
            Triple(entity, header, self.cells[entity, column])
            for entity in self.entities
            for column, header in self.headers.items()
            if (entity, column) in self.cells
        ]


@dataclass
class Workbook:
    """A main table, and a second table for some of its columns."""

    main: Table
    linked: dict[Column, Table]

    def facts(self) -> tuple[Triple, ...]:
        return tuple(fact for table in (self.main, *self.linked.values()) for fact in table.facts())


def draw_workbook(
    domain: Domain, split: Split, rng: Random, *, names: Sequence[str], asked: Column, tiny: bool, joined: bool
) -> Workbook:
    """Tables that have the column `asked`, and its second table if `joined`."""
    style, invented = rng.choice(_STYLES), rng.random() < (0.4 if tiny else 0.04)
    width = rng.randint(1, 3) if tiny else max(rng.randint(1, 16), rng.randint(1, 16))
    entities = rng.sample(names, min(len(names), rng.randint(1, 2) if tiny else rng.randint(3, 8)))
    if tiny and len(entities) == 1:
        width += 1
    main = _table(entities, _choose_columns(domain, asked, width, rng), style, invented, rng)
    linked: dict[Column, Table] = {}
    taken = set(entities)
    for column in (column for column in main.headers if column.link):
        free = [name for name in pool(column.values) if name not in taken]
        main.values[column] = targets = rng.sample(free, 1 if tiny else rng.randint(2, 4))
        taken.update(targets)
        if (joined and column is asked) or (not tiny and len(linked) < 2 and rng.random() < 0.6):
            relations = linked_columns(column.link, split)
            chosen = rng.sample(relations, 2 if tiny else rng.randint(3, min(7, len(relations))))
            linked[column] = _table(targets, chosen, style, invented, rng)
    emptiness = 0.0 if tiny else rng.choice((0.0, 0.05, 0.1, 0.3))
    for table in (main, *linked.values()):
        for entity in table.entities:
            for column in [c for c in table.headers if rng.random() >= emptiness] or list(table.headers):
                table.fill(entity, column, rng)
    while tiny and len(main.cells) > 4:
        main.cells.popitem()
    return Workbook(main, linked)


def _choose_columns(domain: Domain, asked: Column, width: int, rng: Random) -> list[Column]:
    def priority(column: Column) -> float:
        sibling = (column.family and column.family == asked.family) or column.near(asked)
        return rng.random() * (0.15 if sibling else 0.3 if column in domain.own else 1.0)

    chosen = [asked]
    for column in sorted(domain.own + domain.shared, key=priority):
        if len(chosen) < width and not any(map(column.same_as, chosen)):
            chosen.append(column)
    rng.shuffle(chosen)
    return chosen


def _table(
    entities: list[str], columns: list[Column], style: Callable[[str], str], invented: bool, rng: Random
) -> Table:
    table = Table(entities, {}, {}, {})
    # Siblings are spelled alike, so that only the word that matters tells them apart.
    habits = {column.family: (rng.random(), rng.random()) for column in columns}
    for column in columns:
        spelling, bare = habits[column.family] if column.family else (rng.random(), rng.random())
        header = style(column.headers[int(spelling * len(column.headers))])
        values = pool(column.values)
        if invented and rng.random() < 0.8:
            values = pool("<word>|<word> <word>|<Name>|<word>-<1-9>", 300)
        elif bare < 0.35 and (measure := _MEASURE.fullmatch(column.values)) and measure[1] != header.lower():
            header = f"{header}_{measure[1]}" if "_" in header else f"{header} ({measure[1]})"
            values = tuple(value.removesuffix(measure[1]).strip() for value in values)
        table.headers[column], table.values[column] = header, values
    return table
