"""A document from its headings and paragraphs."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from kvqa.knowledge.arrays.terms import word_ids
from kvqa.knowledge.documents.document import Document, file_words
from kvqa.knowledge.documents.reading.blocks import Block, Reading, cleaned
from kvqa.knowledge.documents.sentences import passage_starts, sentences
from kvqa.tabular.table import TEXT

_LONGEST_HEADING = 200
"""Characters. Anything longer is a paragraph in a heading's style."""


def build_document(source: str, reading: Reading) -> Document:
    blocks = [block for block in map(_cleaned, reading.blocks) if block.text]
    title = cleaned(reading.title)[:_LONGEST_HEADING]
    if _opens_with_a_title(blocks):
        title = blocks.pop(0).text
    headings, parents = [title or file_words(source)], [-1]
    path = [(0, 0)]  # The level and the number of each heading that the text stands under.
    paragraphs: list[tuple[int, list[tuple[str, int]]]] = []
    for block in _without_empty_sections(blocks):
        if block.level:
            path = [(level, number) for level, number in path if level < block.level]
            parents.append(path[-1][1])
            path.append((block.level, len(headings)))
            headings.append(block.text)
        elif block.is_item and paragraphs and paragraphs[-1][0] == path[-1][1]:
            paragraphs[-1][1].extend(_sentences(block))
        else:
            paragraphs.append((path[-1][1], list(_sentences(block))))

    found: list[tuple[str, int]] = []
    starts, sections, continues, indexed = [], [], [], []
    for section, own in paragraphs:
        texts = [text for text, _ in own]
        cuts = list(passage_starts(texts))
        for start, end in zip(cuts, [*cuts[1:], len(own)], strict=True):
            starts.append(len(found) + start)
            sections.append(section)
            continues.append(start > 0)
            indexed.append(" ".join([headings[section], *texts[start:end]]))
        found += own
    words, passages = word_ids(indexed)
    return Document(
        source,
        reading.unit,
        headings,
        parents,
        sentences=pa.array([text for text, _ in found], TEXT),
        places=np.array([place for _, place in found], np.int32),
        starts=np.array([*starts, len(found)], np.int32),
        sections=np.array(sections, np.int32),
        continues=np.array(continues, np.uint8),
        words=words.astype(np.uint32),
        lengths=np.bincount(passages, minlength=len(starts)).astype(np.int32),
    )


def _cleaned(block: Block) -> Block:
    block = block._replace(pieces=[piece._replace(text=cleaned(piece.text)) for piece in block.pieces])
    return block._replace(level=0) if block.level and len(block.text) > _LONGEST_HEADING else block


def _opens_with_a_title(blocks: Sequence[Block]) -> bool:
    """Whether the first block is a heading, and higher than all the others."""
    levels = [block.level for block in blocks if block.level]
    return len(blocks) > 1 and bool(blocks[0].level) and all(level > levels[0] for level in levels[1:])


def _without_empty_sections(blocks: Sequence[Block]) -> Iterator[Block]:
    """A heading with nothing under it is text, such as a notice in large type, and must not be lost."""
    for number, block in enumerate(blocks):
        is_empty = number + 1 == len(blocks) or 0 < blocks[number + 1].level <= block.level
        yield block
        if block.level and is_empty:
            yield block._replace(level=0, is_item=False)


def _sentences(block: Block) -> Iterator[tuple[str, int]]:
    """Each with the place where it starts. Spaces are not counted, since those between pieces are merged."""
    ends = np.cumsum([len("".join(piece.text.split())) for piece in block.pieces]).tolist()
    passed = 0
    for sentence in sentences(block.text):
        yield sentence, block.pieces[min(bisect_right(ends, passed), len(ends) - 1)].place
        passed += len(sentence) - sentence.count(" ")
