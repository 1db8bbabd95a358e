"""The row behind an answer, and the thing that it was taken to be about."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kvqa.decision.decision import Decision, Identity
from kvqa.graphs.facts import Fact
from kvqa.knowledge.records import Catalogue, ColumnType, Record
from kvqa.querying.inquiry import Shown
from kvqa.rendering.thumbnails import reference_photo

# Of a wider row, the other cells fold away.
_CELLS_IN_VIEW = 8
# A longer cell that is not evidence folds away too.
_LONGEST_IN_VIEW = 120


class Cell(NamedTuple):
    header: str
    text: str
    is_evidence: bool


class Row(NamedTuple):
    origin: str
    cells: list[Cell]
    folded: list[Cell]
    facts: list[Fact]
    """The evidence that its marked cells stand for."""


class Recognition(NamedTuple):
    thing: Identity
    how: Fact | None
    photo: str | None
    """A `data:` URL."""


def settling_row(evidence: Sequence[Fact], catalogue: Catalogue) -> Row | None:
    """The row that holds the first fact, if a table does."""
    for table, row in _records(catalogue, evidence[0].origin, evidence[0].head) if evidence else ():
        cited = [
            [fact for fact in (table.fact(row, place), *table.facts(row, place)) if fact in evidence]
            for place in range(len(table.columns))
        ]
        if not any(evidence[0] in facts for facts in cited):
            continue
        cells = {
            place: Cell(column.header, column.text(row), bool(cited[place]))
            for place, column in enumerate(table.columns)
            if cited[place] or (column.text(row) and column.type != ColumnType.PHOTO)
        }
        needed = {place for place, cell in cells.items() if cell.is_evidence or place == table.name_column}
        short = [place for place, cell in cells.items() if place not in needed and len(cell.text) <= _LONGEST_IN_VIEW]
        in_view = needed.union(short[: max(0, _CELLS_IN_VIEW - len(needed))])
        return Row(
            evidence[0].origin,
            [cell for place, cell in cells.items() if place in in_view],
            [cell for place, cell in cells.items() if place not in in_view],
            [fact for facts in cited for fact in facts],
        )
    return None


def recognition(answer: Decision, catalogue: Catalogue) -> Recognition | None:
    """The thing that was recognised in the photo, if the answer or the refusal rests on one."""
    signs = {fact.origin: fact for fact in answer.evidence if fact.graph == "scene"}
    thing = next((thing for thing in answer.things if thing.origin in signs), None)
    if not thing and answer.recognised and answer.things and answer.things[0].probability > 0.5:
        thing = answer.things[0]
    if not thing:
        return None
    record = record_of(thing, catalogue)
    return Recognition(thing, signs.get(thing.origin), record and reference_photo(catalogue, record))


def record_of(thing: Identity, catalogue: Catalogue) -> Record | None:
    records = _records(catalogue, thing.origin, thing.name)
    return next((one for one in records if (one.name, one.table.origin(one.row)) == (thing.name, thing.origin)), None)


def _records(catalogue: Catalogue, origin: str, name: str) -> Iterator[Record]:
    """An origin is not enough: some formats have no rows, and a record made from triples stands on several."""
    yield from (thing.record for thing in Shown.called(catalogue, origin).things)
    yield from catalogue.called(name)
