"""Running a query on the records. No model takes part: every value is copied or computed."""

import math
import re
from collections.abc import Sequence

import numpy as np

from kvqa.graphs.facts import Fact
from kvqa.knowledge.records import Column, ColumnType
from kvqa.querying.conditions import MEMBERSHIP, meets, rows_meeting, values_of
from kvqa.querying.ingredients import allergens_in
from kvqa.querying.membership import declares_allergens
from kvqa.querying.paths import Path
from kvqa.querying.query import Condition, Outcome, Query, Thing, Unsettled
from kvqa.querying.vocabulary import Comparator, Content, Operation, Reach
from kvqa.text.units import CURRENCIES

# An answer lists, and cites, at most this many rows. A count or a sum still covers all of them.
MOST_ROWS = 50
_HIGHEST = (Operation.MAX, Operation.MAXVAL, Operation.MORE, Operation.LATEST)
_BARE_NUMBER = re.compile(r"[-+−]?[\d.,' ]+")


def run(query: Query, thing: Thing | None) -> Outcome:
    """`thing` is a record of the query's base table. A query about all things needs none."""
    path = query.target
    if query.of_all or thing is None:
        rows, links = np.arange(len(path.table)), list[Fact]()
    else:
        rows, links = path.follow(thing.rows)
    try:
        picked = _picked(query, rows)
        answer, facts = _Run(query, thing, picked).result()
    except Unsettled as error:
        bearing = _cells(path, rows) if len(rows) == 1 and path.place is not None else []
        return Outcome(None, (*bearing, *links), str(error))
    if query.condition and query.operation != Operation.TEST:
        filtered = query.condition.path
        own = _cells(filtered, path.carry(picked[:MOST_ROWS], filtered))
        facts = own + facts if path.place is None else facts + own
    return Outcome(answer, tuple(dict.fromkeys([*facts, *links])))


def _picked(query: Query, rows: np.ndarray) -> np.ndarray:
    if not query.condition or query.operation == Operation.TEST:
        return rows
    meeting = query.condition.path.carry(rows_meeting(query.condition), query.target)
    return meeting if query.of_all else np.intersect1d(rows, meeting)


def _cells(path: Path, rows: np.ndarray) -> list[Fact]:
    return [fact for row in rows[:MOST_ROWS].tolist() for fact in path.table.facts(row, path.shown_place)]


def _declaration(condition: Condition) -> Condition | None:
    """A condition about an allergen, moved to the column of its table that declares allergens, if there is one."""
    path = condition.path
    places = [at for at, column in enumerate(path.table.columns) if declares_allergens(column)]
    if not (places and condition.comparator in MEMBERSHIP and allergens_in(condition.value)):
        return None
    return condition._replace(path=Path(path.base, path.hops, places[0]))


def with_unit(text: str, unit: str) -> str:
    if not unit or not _BARE_NUMBER.fullmatch(text):
        return text
    return unit + text if len(unit) == 1 and unit in CURRENCIES and text[0].isdigit() else f"{text} {unit}"


def _listed(texts: Sequence[str], count: int) -> str:
    return "; ".join(texts) + (f"; and {count - MOST_ROWS:,} more" if count > MOST_ROWS else "")


def _decimals(column: Column, rows: np.ndarray) -> int:
    """As many places as the cells are written with, so that 12.50 and 7.50 make 20.00."""
    written = ((column.text(row), column.values[row]) for row in rows[:MOST_ROWS].tolist())
    ends = ((re.search(r"[.,](\d+)\D*$", text), value) for text, value in written)
    return max((len(end[1]) for end, value in ends if end and (len(end[1]) != 3 or value % 1)), default=0)


class _Run:
    """One query on the rows that it is about."""

    def __init__(self, query: Query, thing: Thing | None, rows: np.ndarray) -> None:
        self.query, self.thing, self.rows, self.path = query, thing, rows, query.target
        self.whose = "any row" if query.of_all or not thing else thing.record.name

    def result(self) -> tuple[str, list[Fact]]:
        match self.query.operation:
            case Operation.NAME:
                assert self.thing
                return self.whose, self.path.base.facts(self.thing.record.row, self.path.base.name_column)
            case Operation.CELL | Operation.ENTRY:
                return self._shown(self._filled(self.rows))
            case Operation.LIST:
                return self._shown(self.rows) if len(self.rows) else ("none", [])
            case Operation.TEST:
                return self._test()
            case Operation.COUNT:
                return str(len(self.rows)), _cells(self.path, self.rows)
            case Operation.SUM | Operation.MEAN:
                return self._total()
            case Operation.LATEST | Operation.EARLIEST:
                return self._by_date()
            case Operation.MAXVAL | Operation.MINVAL:
                return self._shown(self._extreme(self.path, self._filled(self.rows)))
            case Operation.MAX | Operation.MIN:
                best = self._extreme(self.path, self._filled(self.rows))
                return self._names(best), _cells(self.path, best)
            case Operation.MORE | Operation.LESS:
                return self._compared()
            case _:
                return self._sharing()

    def _filled(self, rows: np.ndarray) -> np.ndarray:
        if not len(filled := rows[self.path.column.codes[rows] >= 0]):
            condition = self.query.condition if self.query.operation != Operation.TEST else None
            where = f" where {condition.words()}" if condition else ""
            raise Unsettled(f"The tables give no {self.path.label} for {self.whose}{where}.")
        return filled

    def _shown(self, rows: np.ndarray) -> tuple[str, list[Fact]]:
        """The cells as written. An id that stands for a row of another table is shown as that row's name."""
        column, join = self.path.column, self.path.onward
        texts, facts = list[str](), _cells(self.path, rows)
        for row in rows[:MOST_ROWS].tolist():
            referred = join.forward(row).tolist() if join and join.target_column != join.target.name_column else []
            if join and referred and not join.target.is_log:
                texts += map(join.target.name, referred)
                facts += [join.target.fact(at, join.target.name_column) for at in referred]
            elif column.type == ColumnType.FLAG and not np.isnan(column.values[row]):
                texts.append("yes" if column.values[row] else "no")
            else:
                texts.append(with_unit(column.text(row), column.unit))
        return _listed(list(dict.fromkeys(filter(None, texts))), len(rows)), facts

    def _names(self, rows: np.ndarray) -> str:
        """What some rows of the target's table are called."""
        named = Path(self.path.base, self.path.hops, None)
        if self.query.of_all and named.table.is_log:
            return _listed(list(dict.fromkeys(map(named.table.name, rows[:MOST_ROWS].tolist()))), len(rows))
        return _listed(
            [named.column.text(row) or named.table.name(row) for row in rows[:MOST_ROWS].tolist()], len(rows)
        )

    def _test(self) -> tuple[str, list[Fact]]:
        """Among a thing's entries, one that has a value is enough. Otherwise they must all agree."""
        condition = self.query.condition
        if not condition and (self.query.of_all or self.path.place is None):
            raise Unsettled("The question could not be read as a query on the tables.")
        rows, unsettled = (
            self._filled(self.rows),
            Unsettled(f"The {self.path.label} of {self.whose} does not settle this."),
        )
        if not condition:
            raise unsettled
        other, cells = self._other_value() if self.query.other else (None, [])
        met = meets(condition, rows, other)
        if np.isnan(met).all() and (declared := _declaration(condition)):
            cells, met = _cells(declared.path, rows), meets(declared, rows)
            if not np.isnan(met).any() and met.min() == met.max():
                return "yes" if met[0] else "no", cells + _cells(self.path, rows)
        if condition.comparator in MEMBERSHIP and self.path.reach == Reach.ENTRIES:
            having = met == (condition.comparator == Comparator.HAS)
            rows, met = (rows[having], met[having]) if having.any() else (rows, met)
        if np.isnan(met).any() or met.min() != met.max():
            raise unsettled
        return "yes" if met[0] else "no", _cells(self.path, rows) + cells

    def _total(self) -> tuple[str, list[Fact]]:
        column, rows = self.path.column, self._filled(self.rows)
        values = values_of(column, rows)
        total = values.sum() if self.query.operation == Operation.SUM else values.mean()
        places = max(_decimals(column, rows), len(f"{total:.6f}".rstrip("0").partition(".")[2]))
        if self.query.operation == Operation.MEAN:
            places = min(places, max(_decimals(column, rows), 2, 1 - math.floor(math.log10(abs(total) or 1))))
        return with_unit(f"{total:.{places}f}", column.unit), _cells(self.path, rows)

    def _extreme(self, path: Path, rows: np.ndarray) -> np.ndarray:
        """The rows that share the highest or the lowest value."""
        values = values_of(path.column, rows)
        if np.isnan(values).all():
            raise Unsettled(f"The tables give no {path.label} for {self.whose}.")
        return rows[values == (np.nanmax if self.query.operation in _HIGHEST else np.nanmin)(values)]

    def _by_date(self) -> tuple[str, list[Fact]]:
        path = self.path
        dated = path if path.content == Content.DATE else Path(path.base, path.hops, path.date_place)
        rows = self._extreme(dated, self.rows)
        answer, facts = self._shown(self._filled(rows))
        return answer, facts + _cells(dated, rows)

    def _other_value(self) -> tuple[float, list[Fact]]:
        """The one value that the records compared with have in the target column."""
        things = self.query.other
        rows = np.concatenate([self.path.follow(thing.rows)[0] for thing in things])
        values = set(values_of(self.path.column, rows).tolist())
        if len(values) != 1 or np.isnan(value := values.pop()):
            raise Unsettled(f"The tables give no single {self.path.label} for {things[0].record.name}.")
        return value, _cells(self.path, rows)

    def _compared(self) -> tuple[str, list[Fact]]:
        if not self.query.other:
            raise Unsettled("The question compares two things, and only one of them was found.")
        own = values_of(self.path.column, rows := self._filled(self.rows))
        if own.min() != own.max():
            raise Unsettled(f"The tables give no single {self.path.label} for {self.whose}.")
        other, theirs = self._other_value()
        if own[0] == other:
            return "the same", _cells(self.path, rows) + theirs
        if (own[0] > other) == (self.query.operation in _HIGHEST):
            return self.whose, _cells(self.path, rows) + theirs
        return self.query.other[0].record.name, theirs + _cells(self.path, rows)

    def _sharing(self) -> tuple[str, list[Fact]]:
        """The other things whose cell is the same."""
        assert self.thing
        column, things = self.path.column, Path(self.path.base, (), None)
        cells = [column.text(row) for row in self._filled(self.rows).tolist()]
        alike = np.unique(np.concatenate([column.rows_with(cell) for cell in cells]))
        others = np.setdiff1d(self.path.carry(alike, things), self.thing.rows)
        names = list(dict.fromkeys(map(things.table.name, others[:MOST_ROWS].tolist())))
        facts = _cells(self.path, self.rows) + _cells(self.path, things.carry(others[:MOST_ROWS], self.path))
        return _listed(names, len(others)) or "none", facts
