"""What a record says about how its thing looks, in words that SigLIP can compare with a photo."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from kvqa.knowledge.records import Catalogue, ColumnType, Record
from kvqa.knowledge.records.headers import Words
from kvqa.recognition.taxonomy import taxonomy
from kvqa.text.names import name_words

# Headers of the columns that say what a thing is, the most exact first.
_KIND_HEADERS = (
    Words("breed|variety|cultivar"),
    Words("species|common name|animal|device|product|item|object|equipment|vehicle"),
    Words("kind|type"),
    Words("category|cat|class|classification|family|group"),
)
_DETAIL_HEADERS = Words("colou?r|make|brand|manufacturer|mfr|model")
_MOST_ALIASES = 2  # each costs a run of the text model
_LONGEST_TITLE = 8  # words; a longer cell is a remark
_COLUMNS_READ = 60  # what a thing is stands among a table's first columns


@dataclass(frozen=True)
class Description:
    prompts: tuple[str, ...]
    """Its names. Things that differ only by a number have the same ones, and so tie."""
    kind: str
    """What it is, where its name does not tell: "cat" for Biscuit."""
    is_self_describing: bool
    """Whether the prompts say all that a photo could confirm. A book's title does not, nor does a stock number."""
    nouns: tuple[str, ...]
    """The taxonomy's nouns for it, the head noun first."""
    names: tuple[str, ...]
    """Its name and aliases, as written."""
    words: frozenset[str]
    """What its label might say."""
    photos: tuple[Path, ...]


def describe(record: Record, catalogue: Catalogue) -> Description:
    table, row = record
    cells = {
        column.header: text
        for place, column in enumerate(table.columns[:_COLUMNS_READ])
        if column.type in (ColumnType.TEXT, ColumnType.NAME, ColumnType.LONG_TEXT) and place != table.name_column
        if (text := column.text(row)) and text.count(" ") < _LONGEST_TITLE
    }
    names = (record.name, *table.aliases(row)[:_MOST_ALIASES])
    name = _without_numbering(record, catalogue)
    nouns = taxonomy().nouns(name)
    kind = _kind(cells, is_needed=not nouns)
    kind_nouns = taxonomy().nouns(kind)
    details = [text for header, text in cells.items() if _DETAIL_HEADERS.end(header)]
    titles = [text for text in cells.values() if name and set(name_words(name)) < set(name_words(text))][:1]

    prompts = [name, *names[1:], *titles]
    photos = tuple(catalogue.photos(record))
    if is_self_describing := _tells_the_kind(nouns, kind_nouns):
        # "Crane" needs its kind, and "Gray Catbird" does not.
        prompts += [f"{name}, {kind}"] if kind_nouns and len(taxonomy().realms(nouns[0])) > 1 else []
        nouns += [noun for alias in names[1:] for noun in taxonomy().nouns(alias)]
        kind = ""
    else:
        prompts[0] = ", ".join(filter(None, [name or " ".join(details), kind]))
        nouns = kind_nouns or [noun for text in (*names[1:], *titles) for noun in taxonomy().nouns(text)]
        # FR-07, a fridge with no photo, is as well described as a record called Fridge.
        if is_self_describing := bool(kind_nouns and name != record.name and not photos):
            prompts.append(kind)
    words = frozenset(word for text in (*names, *titles, *details) for word in name_words(text))
    return Description(
        tuple(dict.fromkeys(filter(None, prompts))), kind, is_self_describing, tuple(nouns), names, words, photos
    )


def kind_columns(headers: list[str]) -> list[int]:
    """The places of the headers that name a kind, the most exact first."""
    return [place for kind in _KIND_HEADERS for place, header in enumerate(headers) if kind.end(header)]


def _kind(cells: dict[str, str], is_needed: bool) -> str:
    """Under another header, a cell is taken for the kind only if nothing else says what the thing is."""
    texts = list(cells.values())
    kinds = [texts[place] for place in kind_columns(list(cells))]
    others = [text for text in texts if is_needed and _is_a_thing(text)]
    return next(iter([*filter(taxonomy().nouns, kinds), *kinds, *others]), "")


@lru_cache(10_000)
def _is_a_thing(text: str) -> bool:
    """ "Laptop" is one; "Kitchen" and "Bay 12" are where it is."""
    nouns = taxonomy().nouns(text)
    return bool(nouns) and not any(map(str.isdigit, text)) and not taxonomy().are_related(nouns[0], "structure")


def _tells_the_kind(nouns: list[str], kind_nouns: list[str]) -> bool:
    """A croissant is food, as a pastry is. A cat called Biscuit is not."""
    if not nouns or not kind_nouns:
        return bool(nouns)
    return not taxonomy().realms(nouns[0]).isdisjoint(taxonomy().realms(kind_nouns[0]))


def _without_numbering(record: Record, catalogue: Catalogue) -> str:
    """The name, less the numbers that only tell it from others: "Laptop 3" is a laptop, but "Falcon 9" no falcon."""
    stem = _stem(record.name)
    if stem == record.name or not any(map(str.isalpha, stem)):
        return stem if any(map(str.isalpha, stem)) else ""
    others = [other for other in catalogue.search([stem], 2) if other != record]
    return stem if any(_stem(other.name) == stem for other in others) else record.name


def _stem(name: str) -> str:
    return " ".join(word for word in name.split() if not any(map(str.isdigit, word)))
