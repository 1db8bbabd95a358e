"""Aliases and reference photos, which a table gives in the same way as its facts."""

import logging
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from kvqa.knowledge.arrays.terms import strings
from kvqa.knowledge.graph.statements import TEXT, Statements
from kvqa.knowledge.importing.layouts import header_key

log = logging.getLogger(__name__)

_ALIAS = re.compile(
    r"(alias(es)?|aka|a\.k\.a|also (known as|called)|synonyms?|(other|alt|alternat(iv)?e) (name|label)s?)( ?\d+)?"
)
_PHOTO_COLUMN = re.compile(r"(reference )?(photo(graph)?|image|picture|pic|img)s?( (file|path)(name)?s?)?( ?\d+)?")
_PHOTO_TYPE = r"\.(?:jpe?g|png|webp|hei[cf]|avif|tiff?|bmp|gif)"
_PHOTO_FILE = re.compile(rf"(?!\w+://)[^\0]{{1,1000}}{_PHOTO_TYPE}", re.IGNORECASE)
_AFTER_PHOTO = re.compile(rf"({_PHOTO_TYPE})\s*[;,|\n]\s*", re.IGNORECASE)


def with_annotations(sheet: Statements, folder: Path | None) -> Statements:
    """Move the alias and photo columns out of the facts. Photos' paths are relative to `folder`.

    Without a folder, as for an upload, no cell is taken for a path.
    """

    def photos(cell: str) -> list[str]:
        names = _AFTER_PHOTO.sub("\\1\0", cell).rstrip("\0").split("\0")
        if folder is None or not all(map(_PHOTO_FILE.fullmatch, names)):
            return []
        return [str(folder / name.replace("\\", "/")) for name in names]

    def holds_photos(relation: int) -> bool:
        """By its header; or, under any header, by naming a photo that exists."""
        if _PHOTO_COLUMN.fullmatch(header_key(sheet.relations[relation])):
            return True
        paths = photos(sheet.texts[examples[relation]].as_py()) if len(sheet.texts) else []
        return any(map(_exists, paths))

    examples = np.zeros(len(sheet.relations), np.int32)
    examples[sheet.relation[::-1]] = sheet.tail[::-1]
    is_alias = np.array([bool(_ALIAS.fullmatch(header_key(name))) for name in sheet.relations], bool)
    is_photo = np.array([holds_photos(relation) for relation in range(len(sheet.relations))], bool)
    sheet, aliases = _extract(sheet, is_alias, _aliases)
    sheet, paths = _extract(sheet, is_photo, photos)
    if missing := [path for path in strings(sheet.texts.take(paths[1])) if not _exists(path)]:
        log.warning(
            "%s: %d reference photo(s) were not found, the first being %s", sheet.origin, len(missing), missing[0]
        )

    kept = ~(is_alias | is_photo)
    kept[sheet.relation] = True
    relations = [name for name, keep in zip(sheet.relations, kept, strict=True) if keep]
    return replace(
        sheet,
        relations=relations,
        relation=sheet.relation if kept.all() else (kept.cumsum(dtype=np.int32) - 1)[sheet.relation],
        columns=relations if sheet.columns else [],
        aliases=np.concatenate([sheet.aliases, aliases], axis=1),
        photos=paths,
    )


def _exists(path: str) -> bool:
    try:
        return Path(path).is_file()
    except OSError:
        return False


def _aliases(cell: str) -> list[str]:
    """Commas separate aliases only where no clearer mark does."""
    names = re.split(r"[|;\n]" if re.search(r"[|;\n]", cell) else r",(?!\d)", cell)
    return [name.strip() for name in names if name.strip()]


def _extract(
    sheet: Statements, relations: np.ndarray, parse: Callable[[str], list[str]]
) -> tuple[Statements, np.ndarray]:
    """Take out the facts in these relations whose tails parse, as [2, n] pairs of heads and the parsed texts."""
    facts = np.flatnonzero(relations[sheet.relation]) if relations.any() else np.empty(0, np.int64)
    if not len(facts):
        return sheet, np.empty((2, 0), np.int32)
    texts: list[str] = []
    counts = np.zeros(len(facts), np.int64)
    for place, cell in enumerate(strings(sheet.texts.take(sheet.tail[facts]))):
        values = parse(cell)
        texts += values
        counts[place] = len(values)
    pairs = np.stack([np.repeat(sheet.head[facts], counts), len(sheet.texts) + np.arange(len(texts))])
    rest = np.ones(len(sheet.head), bool)
    rest[facts[counts > 0]] = False
    return replace(sheet.select(rest), texts=pa.concat_arrays([sheet.texts, pa.array(texts, TEXT)])), pairs
