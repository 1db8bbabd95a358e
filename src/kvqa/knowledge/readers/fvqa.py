"""FVQA's fact file: one JSON object, keyed by fact id (Wang et al. 2017)."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from kvqa.errors import InputError
from kvqa.knowledge.readers.json_records import json_records
from kvqa.knowledge.statements import Statements

_FIELDS = ("e1_label", "r", "e2_label")


def read_fvqa(path: Path) -> Statements | None:
    """The facts, each cited by its id; None for any other JSON file. `a dog` and `dog` are one term."""
    _, facts = next(json_records(path), (0, {}))
    first = next(iter(facts.values()), None)
    if not (isinstance(first, dict) and all(field in first for field in _FIELDS)):
        return None
    triples = []
    for id_, fact in facts.items():
        if not (isinstance(fact, dict) and all(isinstance(fact.get(field), str) for field in _FIELDS)):
            raise InputError(f"{path}: fact {id_}: needs the texts {', '.join(_FIELDS)}")
        triples.append((fact["e1_label"], fact["r"].removeprefix("/r/"), fact["e2_label"].removeprefix("Category:")))
    sheet = Statements.from_triples(path.name, triples, np.arange(len(triples)))
    keys = pc.replace_substring_regex(pc.replace_substring(sheet.texts, "_", " "), r"(?i)^\s*(an?|the)\s+(\S)", r"\2")
    return replace(sheet, keys=keys, citations=list(facts))
