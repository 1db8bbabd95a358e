"""The domains and columns that the data files describe.

A column is one line: `plain_name = "other headers ; values ; wordings ; tags"`.

- Values `>maker: references` link to that table of linked.toml; the references are ways to speak of the linked thing.
- A wording with `%` asks in reverse, for the entity that has that value.
- The tag `=price` says that the column means the same as `price`: no table has both.
- The tag `~size` says that it is near in meaning: a table may have both, but neither is missing while the other is
  there. `~seen` marks what a photo might show, which is never declined.
- With a fifth field the line is a family: one column for each member, whose spellings (`a/b`) replace `$`.
"""

from dataclasses import dataclass
from functools import cache

from kvqa.training.generated.patterns import alternatives, read_data
from kvqa.training.generated.question import Split


@dataclass(frozen=True, eq=False)
class Column:
    headers: tuple[str, ...]
    values: str
    wordings: tuple[str, ...]
    reverse_wordings: tuple[str, ...]
    meanings: frozenset[str]
    topics: frozenset[str]
    family: str
    link: str
    references: tuple[str, ...]

    @property
    def label(self) -> str:
        return self.headers[0]

    def same_as(self, other: "Column") -> bool:
        return not self.meanings.isdisjoint(other.meanings)

    def near(self, other: "Column") -> bool:
        return not self.topics.isdisjoint(other.topics)


@dataclass(frozen=True, eq=False)
class Domain:
    name: str
    nouns: tuple[str, ...]
    names: str
    setting: str
    own: tuple[Column, ...]
    shared: tuple[Column, ...]


@cache
def domains(split: Split) -> tuple[Domain, ...]:
    found = []
    for file in ("dev",) if split == "dev" else ("collections", "equipment", "household", "outdoors", "supplies"):
        for name, entry in read_data(file).items():
            nouns, names, setting, groups = entry["_"].split(" ; ")
            own = _columns(entry, split)
            general = (
                c
                for group in ["record", *groups.strip("-").split()]
                for c in _columns(read_data("shared")[group], split)
            )
            shared = tuple(column for column in general if not any(map(column.same_as, own)))
            found.append(Domain(name, alternatives(nouns), names, setting, own, shared))
    return tuple(found)


@cache
def linked_columns(table: str, split: Split) -> tuple[Column, ...]:
    return _columns(read_data("linked")[table], split)


def _columns(entry: dict[str, str], split: Split) -> tuple[Column, ...]:
    columns = []
    for key, line in entry.items():
        if key == "_":
            continue
        headers, values, wordings, tags, members = (*(field.strip() for field in line.split(";")), "", "")[:5]
        if not members:
            columns.append(_column(f"{key.replace('_', ' ')}|{headers}", values, wordings, tags, "", split))
        for member in alternatives(members):
            spelled = headers.replace("$", member.split("/")[0])
            columns.append(_column(spelled, values, wordings.replace("$", f"{{{member}}}"), tags, key, split))
    return tuple(columns)


def _column(headers: str, values: str, wordings: str, tags: str, family: str, split: Split) -> Column:
    link, references = "", ""
    if values.startswith(">"):
        link, references = values[1:].split(": ")
        values = read_data("linked")[link]["_"]
    spellings, asked = alternatives(headers), alternatives(wordings, split)
    marks = tags.replace("_", " ").replace(" =", "|=").replace(" ~", "|~")
    # Columns that share a header or a wording mean the same, whether or not they are tagged.
    meanings = {*map(str.lower, spellings), *asked, *(tag[1:] for tag in alternatives(marks) if tag[0] == "=")}
    return Column(
        headers=spellings,
        values=values,
        wordings=tuple(wording for wording in asked if "%" not in wording),
        reverse_wordings=tuple(wording for wording in asked if "%" in wording),
        meanings=frozenset(meanings),
        topics=frozenset(meanings | {tag[1:] for tag in alternatives(marks)}),
        family=family,
        link=link,
        references=alternatives(references, split),
    )
