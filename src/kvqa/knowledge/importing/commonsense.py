"""Telling a commonsense graph from a user's table, and cleaning it."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from kvqa.knowledge.arrays.sorted_arrays import run_starts
from kvqa.knowledge.arrays.terms import strings, term_ids
from kvqa.knowledge.graph.statements import Statements
from kvqa.text.slurs import is_slur

_CONCEPTNET_RELATIONS = frozenset(
    """Antonym AtLocation CapableOf Causes CausesDesire CreatedBy DefinedAs DerivedFrom Desires DistinctFrom Entails
    EtymologicallyDerivedFrom EtymologicallyRelatedTo FormOf HasA HasContext HasFirstSubevent HasLastSubevent
    HasPrerequisite HasProperty HasSubevent InstanceOf IsA LocatedNear MadeOf MannerOf MotivatedByGoal ObstructedBy
    PartOf ReceivesAction RelatedTo SimilarTo SymbolOf Synonym UsedFor""".split()  # noqa: SIM905
)
_LEAST_TRIPLES = 1000
"""A person may well write a shorter table about their own things in ConceptNet's relations."""
_LEAST_KNOWN = 0.9
"""The share of facts in those relations. An excerpt of ConceptNet also has a few in others, such as DBpedia's."""


def looks_like_conceptnet(sheet: Statements) -> bool:
    """Whether there are many triples, nearly all of them in ConceptNet's relations."""
    known = [name.removeprefix("/r/").removeprefix("Not") in _CONCEPTNET_RELATIONS for name in sheet.relations]
    return len(sheet.head) >= _LEAST_TRIPLES and np.array(known)[sheet.relation].mean() >= _LEAST_KNOWN


def cleaned(sheet: Statements) -> Statements:
    """Without underscores and slurs. Self-loops and all but the heaviest of duplicates go too, unless cited by id."""
    sheet = replace(sheet, texts=pc.utf8_trim_whitespace(pc.replace_substring(sheet.texts, "_", " ")))
    bad = np.fromiter((not text or is_slur(text) for text in strings(sheet.texts)), bool)
    sheet = sheet.select(~(bad[sheet.head] | bad[sheet.tail]))
    if sheet.citations:
        return sheet
    ids, term = np.unique(term_ids(strings(sheet.texts)), return_inverse=True)
    head, tail = term[sheet.head], term[sheet.tail]
    pair = head * len(ids) + tail
    order = np.lexsort((-sheet.weight, sheet.relation, pair))
    order = order[run_starts(pair[order], sheet.relation[order]) & (head != tail)[order]]
    return sheet.select(np.sort(order))
