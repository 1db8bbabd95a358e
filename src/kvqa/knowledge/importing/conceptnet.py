"""The official ConceptNet dump: five tab-separated fields a line, read in blocks."""

import gzip
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from tqdm import tqdm

from kvqa.errors import InputError
from kvqa.knowledge.graph.statements import TEXT, Statements

_FIELDS = ["uri", "relation", "start", "end", "about"]
_ENGLISH = "/c/en/"
_BLOCK_BYTES = 4 << 20
"""The dump unpacks to about 10 GB, so it is filtered in blocks that take little memory."""


def is_dump(path: Path) -> bool:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            return file.read(7) == b"/a/[/r/"
    except (OSError, EOFError, zlib.error):
        return False


def read_dump(path: Path) -> Statements:
    """The assertions from English to English, between terms without their senses."""
    blocks = []
    try:
        with (
            pa.input_stream(path, compression="gzip" if path.suffix.lower() == ".gz" else None) as stream,
            tqdm(desc=f"Reading {path.name}", unit=" lines", unit_scale=True, delay=2, disable=None) as progress,
        ):
            reader = csv.open_csv(
                stream,
                csv.ReadOptions(column_names=_FIELDS, block_size=_BLOCK_BYTES, use_threads=False),
                csv.ParseOptions(delimiter="\t", quote_char=False),
                csv.ConvertOptions(column_types=dict.fromkeys(_FIELDS, pa.string()), include_columns=_FIELDS[1:]),
            )
            for block in reader:
                progress.update(len(block))
                english = pc.and_(pc.starts_with(block["start"], _ENGLISH), pc.starts_with(block["end"], _ENGLISH))
                blocks.append(_assertions(block.filter(english)))
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"{path}: the ConceptNet dump is cut short or damaged ({str(error)[:200]})") from error
    head, relation, tail, weight = (pa.concat_arrays(column) for column in zip(*blocks, strict=True))
    return Statements.from_columns("conceptnet", head, relation, tail, weight=weight.to_numpy())


def _assertions(block: pa.RecordBatch) -> tuple[pa.Array, pa.Array, pa.Array, pa.Array]:
    def term(uris: pa.Array) -> pa.Array:
        return pc.list_element(pc.split_pattern(uris, "/", max_splits=4), 3).cast(TEXT)

    ending = pc.list_slice(pc.split_pattern(block["about"], '"weight":', max_splits=1, reverse=True), 1, 2, 1, True)
    number = pc.struct_field(pc.extract_regex(pc.list_element(ending, 0), r"^ *(?P<n>\d[\d.e+-]*)"), 0)
    weight = pc.fill_null(number, "1").cast(pa.float32())
    return term(block["start"]), pc.utf8_slice_codeunits(block["relation"], len("/r/")), term(block["end"]), weight
