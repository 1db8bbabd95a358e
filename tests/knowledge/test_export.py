import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kvqa.knowledge.export import export
from kvqa.knowledge.graph import Graph

TEXTS = st.text(st.sampled_from("='+-@1é,\t\"\n|"), min_size=1, max_size=5).map(str.strip).filter(bool)


def exported(graph, path):
    with path.open("wb") as file:
        export([graph], file, path.suffix[1:])
    return path


@pytest.mark.parametrize("kind", ["csv", "tsv", "jsonl", "parquet"])
@settings(max_examples=25)
@given(rows=st.lists(st.tuples(TEXTS, TEXTS, TEXTS), min_size=1, max_size=4))
def test_exported_facts_are_read_back_unchanged(tmp_path_factory, read, triples, kind, rows):
    path = exported(Graph.from_facts(rows, "t.csv"), tmp_path_factory.mktemp("export") / f"out.{kind}")
    assert set(triples(read(path))) == set(rows)


def test_a_spreadsheet_finds_no_formula_in_an_export(tmp_path):
    path = exported(Graph.from_facts([("a", "r", "=1+1"), ("a", "r", "-4.5")], "t.csv"), tmp_path / "out.csv")
    rows = csv.DictReader(path.read_text().splitlines())
    assert [(row["tail"], row["origin"]) for row in rows] == [("'=1+1", "t.csv:1"), ("-4.5", "t.csv:2")]


def test_aliases_photos_and_bare_names_are_exported(write, read, tmp_path):
    write("kite.jpg", "photo")
    graph = read(write("t.csv", 'Name,Aliases,Photo,Colour\nKite,"Big, Red|Flyer",kite.jpg,red\nDrum,,,\n'))
    assert read(exported(graph, tmp_path / "out.csv")).entities() == graph.entities()
    assert graph.entity_count == 2
