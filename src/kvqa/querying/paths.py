"""The columns that can be reached from a table's rows, through up to two joins in either direction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kvqa.graphs.facts import Fact
from kvqa.knowledge.records import Catalogue, Column, ColumnType, Join, Table
from kvqa.knowledge.records.headers import REMARK
from kvqa.knowledge.records.inference.logs import event_date
from kvqa.querying.vocabulary import Content, Heading, Reach

_MOST_HOPS = 2
_CONTENTS = {ColumnType.NUMBER: Content.NUMBER, ColumnType.DATE: Content.DATE, ColumnType.FLAG: Content.FLAG}
# The reader sees only the first tokens of a sample, and a cell may be very long.
_SAMPLE_LENGTH = 200


class Hop(NamedTuple):
    """A join, followed from the rows that refer or, `backward`, to them."""

    join: Join
    backward: bool

    @property
    def end(self) -> Table:
        return self.join.source if self.backward else self.join.target

    @property
    def key(self) -> int:
        """The column of `end` that the join is made on."""
        return self.join.source_column if self.backward else self.join.target_column

    def reversed(self) -> "Hop":
        return Hop(self.join, not self.backward)

    def follow(self, rows: np.ndarray) -> np.ndarray:
        """The rows of `end` that are joined to some of these."""
        if len(rows) == 1:
            return (self.join.backward if self.backward else self.join.forward)(int(rows[0]))
        near, far = self.join.pairs[::-1] if self.backward else self.join.pairs
        reached = np.zeros(len(self.end), bool)
        reached[far[np.isin(near, rows, kind="table")]] = True
        return np.flatnonzero(reached)


@dataclass(frozen=True, eq=False)
class Path:
    """A way from the rows of `base` to one column, or with no `place`, to the rows of a table."""

    base: Table
    hops: tuple[Hop, ...]
    place: int | None
    onward: Join | None = None
    """The join that the column itself refers through."""

    @property
    def table(self) -> Table:
        return self.hops[-1].end if self.hops else self.base

    @property
    def column(self) -> Column:
        return self.table.columns[self.shown_place]

    @property
    def shown_place(self) -> int:
        """The column, or for a table's rows, the one that tells them apart."""
        if self.place is not None:
            return self.place
        if not self.table.is_log:
            return self.table.name_column
        kinds = (ColumnType.TEXT, ColumnType.NAME, ColumnType.LONG_TEXT, ColumnType.DATE)
        places = [
            at for at, column in enumerate(self.table.columns) if at != self.table.name_column and column.type in kinds
        ]
        return min(
            places, key=lambda at: self.table.columns[at].type == ColumnType.DATE, default=self.table.name_column
        )

    @cached_property
    def references(self) -> list[Hop]:
        """The hops that lead to another thing, and not to a second row about the same one."""
        return [hop for hop in self.hops if not hop.join.same_thing]

    @cached_property
    def reach(self) -> Reach:
        hops = self.references
        if any(hop.backward for hop in hops) or (self.base.is_log and not hops):
            return Reach.ENTRIES
        return Reach.REFERRED if hops else Reach.OWN

    @cached_property
    def content(self) -> Content:
        return Content.ROWS if self.place is None else _CONTENTS.get(self.column.type, Content.TEXT)

    @cached_property
    def date_place(self) -> int | None:
        """The column that dates the table's rows."""
        return event_date(self.table.columns) if self.table.date_column is None else self.table.date_column

    @property
    def is_remark(self) -> bool:
        """Whether the column holds free notes, of which only a part would answer a question."""
        return self.content == Content.TEXT and self.reach == Reach.OWN and REMARK.within(self.column.header)

    @property
    def label(self) -> str:
        """The column's header, after those that lead to it: `Vendor > Phone`."""
        hops = self.references
        way = [
            hop.end.title if hop.backward else hop.join.source.columns[hop.join.source_column].header for hop in hops
        ]
        return " > ".join(way + [self.column.header] * (self.place is not None)) or self.table.title

    @cached_property
    def heading(self) -> Heading:
        if self.place is None:
            return Heading(self.table.title, Content.ROWS, "rows", self.reach)
        ways = [
            Heading.way(hop.end.title, "" if hop.backward else hop.join.source.columns[hop.join.source_column].header)
            for hop in self.references
        ]
        through = " ".join(ways) or (self.table.title if self.base.is_log else "")
        sample = self.column.texts[0].as_py()[:_SAMPLE_LENGTH] if len(self.column.texts) else ""
        return Heading(self.column.header, self.content, sample, self.reach, through)

    def follow(self, rows: np.ndarray) -> tuple[np.ndarray, list[Fact]]:
        """The rows of `table` that belong to these rows of `base`, and the cells that refer onward to them."""
        links: list[Fact] = []
        for hop in self.hops:
            if not (hop.backward or hop.join.same_thing) and len(rows) == 1:
                links = hop.join.source.facts(int(rows[0]), hop.join.source_column) + links
            rows = hop.follow(rows)
        return rows, links

    def carry(self, rows: np.ndarray, to: "Path") -> np.ndarray:
        """The rows of another path's table that are joined to these rows of this one's."""
        shared = next((n for n, (a, b) in enumerate(zip(self.hops, to.hops, strict=False)) if a != b), None)
        shared = min(len(self.hops), len(to.hops)) if shared is None else shared
        for hop in [*(hop.reversed() for hop in reversed(self.hops[shared:])), *to.hops[shared:]]:
            rows = hop.follow(rows)
        return rows


def find_paths(catalogue: Catalogue, base: Table) -> list[Path]:
    """Nearest first. A joined table's key is left out, as the cell that refers to it says the same."""
    paths = []
    for hops in sorted(_ways(catalogue.joins, base, ()), key=len):
        table, last = hops[-1].end if hops else base, hops[-1] if hops else None
        if not (last and last.join.same_thing):
            paths.append(Path(base, hops, None))
        onward = {join.source_column: join for join in catalogue.joins if join.source is table and not join.same_thing}
        paths += [
            Path(base, hops, place, onward.get(place))
            for place, column in enumerate(table.columns)
            if column.type != ColumnType.PHOTO and not (last and place == last.key)
        ]
    return paths


def _ways(joins: Sequence[Join], table: Table, hops: tuple[Hop, ...]) -> Iterator[tuple[Hop, ...]]:
    """No join is used twice, and a way that has gone on to a supplier does not come back to its other things."""
    yield hops
    if len(hops) == _MOST_HOPS:
        return
    seen = {hop.reversed().end for hop in hops}
    for hop in (Hop(join, backward) for join in joins for backward in (False, True)):
        if hop.reversed().end is table and hop.end not in seen:
            yield from _ways(joins, hop.end, (*hops, hop))
