"""FVQA's fact file: one JSON object, keyed by fact id (Wang et al. 2017)."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from kvqa.errors import InputError
from kvqa.knowledge.arrays.terms import strings
from kvqa.knowledge.graph.statements import TEXT, Statements
from kvqa.tabular.json_records import read_json
from kvqa.text.words import answer_key

_FIELDS = ("e1_label", "r", "e2_label")


def read_fvqa(path: Path) -> Statements | None:
    """The facts, each cited by its id; None for any other JSON file. `a dog` and `dog` are one term."""
    _, facts = next(read_json(path).values, (0, {}))
    first = next(iter(facts.values()), None) if isinstance(facts, dict) else None
    if not (isinstance(first, dict) and all(field in first for field in _FIELDS)):
        return None
    labelled, written = [], []
    for id_, fact in facts.items():
        if not (isinstance(fact, dict) and all(isinstance(fact.get(field), str) for field in _FIELDS)):
            raise InputError(f"{path}: fact {id_}: needs the texts {', '.join(_FIELDS)}")
        head, tail = (_bare(fact[field].replace("_", " ")) for field in ("e1_label", "e2_label"))
        labelled.append((head, fact["r"].removeprefix("/r/"), tail))
        written.append((_as_written(head, fact), labelled[-1][1], _as_written(tail, fact)))
    sheet = Statements.from_triples(path.name, written, np.arange(len(written)))
    keys = {text: key for pair in zip(written, labelled, strict=True) for text, key in zip(*pair, strict=True)}
    return replace(sheet, keys=pa.array([keys[text] for text in strings(sheet.texts)], TEXT), citations=list(facts))


def _bare(term: str) -> str:
    return re.sub(r"(?i)^\s*(category:|(an?|the)\s+)(?=\S)", "", term)


def _as_written(label: str, fact: dict[str, object]) -> str:
    """Labels are lemmas ("color lip"). The fact's sentence has the same term in a person's words, in [[brackets]]."""
    lemmas = set(answer_key(label).split())
    marked = [_bare(term) for term in re.findall(r"\[\[(.+?)\]\]", str(fact.get("surface")))]
    return min((term for term in marked if lemmas <= set(answer_key(term).split())), key=len, default=label)
