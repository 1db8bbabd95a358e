"""Whatever the reader makes of a question, planning and running give findings, and never fail."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kvqa.decision.records import calibration, records_answer
from kvqa.knowledge.base import Knowledge
from kvqa.querying.inquiry import Inquiry, Shown
from kvqa.querying.naming import as_things, find_named
from kvqa.querying.paths import find_paths
from kvqa.querying.planning import plan
from kvqa.querying.reader import Scores, question_reader
from kvqa.querying.vocabulary import Comparator, Operation

CASES = Path(__file__).parents[1] / "cases"
SOURCES = [
    *([path] for path in sorted((CASES / "exports").iterdir()) if path.name != "questions.jsonl"),
    *([CASES / "layouts" / name] for name in ("log.csv", "same-name.csv", "facts400.csv", "formats.xlsx")),
    *([CASES / "tables" / name] for name in ("two-sheets.xlsx", "literal-values.csv", "triples.csv")),
    [CASES / "tables" / "shared-entity-a.csv", CASES / "tables" / "shared-entity-b.csv"],
    [CASES / "exports" / "linked-items.csv", CASES / "exports" / "linked-rooms.csv"],
]
QUESTIONS = [
    "Is it over 5 kg?",
    "Was it before March 2024?",
    "Does it contain milk?",
    "Is it heavier than the {}?",
    "{}",
]


def check(catalogue, rounds):
    rng = np.random.default_rng(0)
    for table in catalogue.tables:
        paths = find_paths(catalogue, table)
        shapes = [len(paths) + 1], [len(paths) + 1, len(Operation)], [len(paths) + 2], [len(paths), len(Comparator)]
        for _ in range(rounds):
            reading = question_reader().read(str(rng.choice(QUESTIONS)).format(table.name(0)))
            reading = replace(reading, of_all=rng.random())
            scores = Scores(*(rng.dirichlet(np.full(shape[-1], 0.1), shape[:-1]) for shape in shapes))
            named = find_named(catalogue, reading)
            inquiry = Inquiry(reading, named, {table: plan(reading, scores, paths, named)})
            findings = inquiry.findings(Shown(as_things(catalogue.named(table.name(rng.integers(len(table)))))))
            assert 0 < sum(finding.probability for finding in findings) <= 1 + 1e-9
            assert all(bool(finding.outcome.answer) != bool(finding.outcome.reason) for finding in findings)
            decision = records_answer(reading.question, findings, (), calibration())
            assert bool(decision.answer) != bool(decision.reason)


@pytest.mark.parametrize("sources", SOURCES, ids=lambda sources: "+".join(path.name for path in sources))
def test_any_reading_of_an_awkward_table_gives_an_answer_or_a_reason(sources):
    check(Knowledge.open(sources).catalogue, 25)


def test_any_reading_of_joined_tables_gives_an_answer_or_a_reason(workshop, snacks):
    check(workshop, 150)
    check(snacks, 150)
