"""Labelled questions on invented tables. scripts/wordings/README.md describes their files."""

import json
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from zlib import crc32

from kvqa.querying.vocabulary import Comparator, Content, Heading, Operation, Reach, Source, Tag

log = logging.getLogger(__name__)

_MARK = re.compile(r"\[([vtp]) ([^\]]*)\]")
_TAGS = {"v": Tag.VALUE, "t": Tag.THING, "p": Tag.POINTER}
_CONTENTS = {
    Content.FLAG: re.compile(r"y|n|yes|no|true|false", re.IGNORECASE),
    Content.DATE: re.compile(r"\d{4}-\d\d(-\d\d)?( .*)?|\d\d?[/.]\d\d?[/.]\d{2,4}|(\d\d? )?[A-Z][a-z]{2,8} \d{4}"),
    Content.NUMBER: re.compile(r"[$£€]?-?\d[\d,]*(\.\d+)? ?[^\d\s:-]{0,7}"),
}


@dataclass(frozen=True)
class Wording:
    """A question and its labels. None is a label that is not known, and an empty key is no column."""

    text: str
    targets: tuple[str, ...] = ()
    """The keys of the columns asked for or tested: two for a question with two parts."""
    source: Source | None = None
    operation: Operation | None = None
    filter: str | None = None
    comparator: Comparator | None = None
    spans: tuple[tuple[int, int, Tag], ...] | None = None
    of_all: bool | None = None
    negated: bool | None = None

    @property
    def tested(self) -> str:
        """The key of the column that `comparator` is about."""
        return self.filter or next(iter(self.targets), "")


@dataclass
class Domain:
    """Some tables, and the questions on them."""

    name: str
    headings: dict[str, Heading] = field(default_factory=dict)
    lacking: dict[str, Heading] = field(default_factory=dict)
    """Columns that questions ask for and the tables do not have."""
    wordings: list[Wording] = field(default_factory=list)


def content_of(sample: str) -> Content:
    return next((content for content, form in _CONTENTS.items() if form.fullmatch(sample)), Content.TEXT)


def is_held_out(product: Mapping[str, str]) -> bool:
    """Whether a product of semiPQA is kept from the reader's training, so that the confidence can be fitted on it."""
    return crc32(json.dumps(product).encode()) % 4 == 0


def read_domains(path: Path) -> list[Domain]:
    """A line whose labels do not fit its tables is logged and left out."""
    domains = []
    for block in re.split(r"^== ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
        name, *lines = filter(None, map(str.strip, block.splitlines()))
        schema = _Schema([line for line in lines if line.startswith(("T ", "L "))], Domain(name))
        for line in lines:
            try:
                if not line.startswith(("T ", "L ")):
                    schema.domain.wordings.append(schema.wording(line))
            except (KeyError, ValueError) as error:
                log.warning("%s: left out (%r): %s", path.name, error, line)
        domains.append(schema.domain)
    return domains


class _Schema:
    """Gives a domain the headings that `kvqa.querying.paths` would give real tables of its shape."""

    def __init__(self, lines: list[str], domain: Domain) -> None:
        self.domain = domain
        self._keys: dict[str, str] = {}
        self._tables: dict[str, tuple[Reach, str]] = {}
        referring: dict[str, str] = {}
        for line in lines:
            title, _, cells = line[2:].partition(": ")
            own = not self._tables
            reach = Reach.OWN if own else Reach.ENTRIES if line[0] == "L" else Reach.REFERRED
            link = domain.headings.get(referring.get(title, ""))
            through = "" if own else Heading.way(title, link.header if link and reach == Reach.REFERRED else "")
            self._tables[title] = reach, through
            self._keys[title] = title
            domain.headings[title] = Heading(title, Content.ROWS, "rows", reach)
            for place, cell in enumerate(cells.split("; ")):
                named, _, sample = cell.partition("=")
                header, _, other = named.partition(">")
                key = f"{title}.{header}"
                if other:
                    referring.setdefault(other, key)
                if link and reach == Reach.REFERRED and place == 0 and sample == link.sample:
                    self._keys[key] = referring[title]  # A key says no more than the cell that refers to it.
                elif reach == Reach.ENTRIES and other == next(iter(self._tables)):
                    self._keys[key] = title
                else:
                    self._keys = {key: key, header: key} | self._keys
                    domain.headings[key] = Heading(header, content_of(sample), sample, reach, through)

    def wording(self, line: str) -> Wording:
        label, target, condition, marked = line.split("|", 3)
        text, spans = _unmarked(marked)
        name, _, form = label.rstrip("*!").upper().partition("-")
        if name in Source.__members__:
            operation = Operation[form or "CELL"]
            return Wording(text, (), Source[name], operation, negated=label.endswith("!"))
        operation, (column, _, how) = Operation[name], condition.strip().rpartition(" ")
        comparator = Comparator[how.upper()] if condition.strip() else None
        tested = self._key(column, comparator) if comparator is not None else ""
        if operation == Operation.TEST:
            target, tested = tested or self._key(target, Comparator.YES), ""
        elif target or operation not in (Operation.NAME, Operation.NOTE):
            target = self._key(target, None)
        negated = False if operation == Operation.CELL else None
        targets = (target,) if target else ()
        return Wording(text, targets, Source.RECORDS, operation, tested, comparator, spans, "*" in label, negated)

    def _key(self, column: str, comparator: Comparator | None) -> str:
        if not column.startswith("?"):
            return self._keys[column.strip()]
        title, _, header = column[1:].partition(".")
        reach, through = self._tables.get(title, (Reach.OWN, "")) if header else (Reach.OWN, "")
        content = Content.FLAG if comparator in (Comparator.YES, Comparator.NO) else Content.TEXT
        self.domain.lacking[column] = Heading(header if through else column[1:], content, "", reach, through)
        return column


def _unmarked(marked: str) -> tuple[str, tuple[tuple[int, int, Tag], ...]]:
    spans = []
    while mark := _MARK.search(marked):
        spans.append((mark.start(), mark.start() + len(mark[2]), _TAGS[mark[1]]))
        marked = marked[: mark.start()] + mark[2] + marked[mark.end() :]
    return marked, tuple(spans)
