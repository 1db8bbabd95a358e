import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.describing import fact_columns
from kvqa.knowledge.export import export
from kvqa.knowledge.graph import Graph

KINDS = ["csv", "tsv", "jsonl", "parquet"]
TEXTS = st.text(st.sampled_from("='+-@1é,\t\"\n|"), min_size=1, max_size=5).map(str.strip).filter(bool)


def exported(knowledge, path):
    with path.open("wb") as file:
        export(knowledge, file, path.suffix[1:])
    return path


def records(knowledge):
    """Each table's name column and kind, and its rows' names and typed cells."""
    return [
        (
            table.columns[table.name_column].header,
            table.name_column,
            table.is_log,
            [
                (table.name(row), [(c.header, c.type, c.items(row)) for c in columns if c.text(row)])
                for row in range(len(table))
            ],
        )
        for table in knowledge.catalogue.tables
        for columns in [[table.columns[place] for place in fact_columns(table)]]
    ]


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=10)
@given(rows=st.lists(st.tuples(TEXTS, TEXTS, TEXTS), min_size=1, max_size=4))
def test_a_graph_is_read_back_unchanged(tmp_path_factory, triples, kind, rows):
    path = exported(Knowledge(Graph.from_facts(rows, "t.csv")), tmp_path_factory.mktemp("export") / f"out.{kind}")
    assert set(triples(Knowledge.open([path]).commonsense)) == set(rows)


@pytest.mark.parametrize("kind", KINDS)
def test_records_are_read_back_as_the_same_records(cases, tmp_path, write, triples, kind):
    names = ["log.csv", "same-name.csv", "two-tables.csv", "units-row.csv", "../exports/shop.csv"]
    names += [f"../tables/{n}" for n in ("two-sheets.xlsx", "markup-and-formula.csv", "duplicate-headers.csv")]
    graph = write("sense.tsv", "head\trelation\ttail\n" + "".join(f"toy {n}\tIsA\ttoy\n" for n in range(1000)))
    before = Knowledge.open([graph, *(cases / "layouts" / name for name in names)])
    after = Knowledge.open([exported(before, tmp_path / f"out.{kind}")])
    assert records(after) == records(before)
    assert set(triples(after.commonsense)) == set(triples(before.commonsense))


def test_a_spreadsheet_finds_no_formula_in_an_export(tmp_path, write):
    knowledge = Knowledge.open([write("t.csv", "Name,Mark\nKite,=1+1\nDrum,-4.5\n")])
    rows = csv.DictReader(exported(knowledge, tmp_path / "out.csv").read_text().splitlines())
    assert [(row["tail"], row["origin"]) for row in rows] == [("'=1+1", "t.csv:2"), ("-4.5", "t.csv:3")]


def test_aliases_photos_links_and_bare_names_are_exported(write, tmp_path):
    photo = write("kite.jpg", "photo")
    table = 'Name,Aliases,Photo,Colour\nKite,"Big, Red|Flyer",kite.jpg,red\nDrum,,,\nHoop,,https://x.example/h.jpg,\n'
    [table] = Knowledge.open([exported(Knowledge.open([write("t.csv", table)]), tmp_path / "out.csv")]).catalogue.tables
    assert [table.name(row) for row in range(len(table))] == ["Kite", "Drum", "Hoop"]
    assert (table.aliases(0), table.photos(0)) == (["Big, Red", "Flyer"], [photo])
    assert "https://x.example/h.jpg" in [column.text(2) for column in table.columns]


def test_rows_that_a_person_adds_to_an_export_are_read(write, tmp_path, facts_in):
    text = exported(Knowledge.open([write("t.csv", "Name,Colour\nKite,red\n")]), tmp_path / "out.csv").read_text()
    copied = text.splitlines()[1].replace("Kite", "Drum")
    facts = facts_in(Knowledge.open([write("out.csv", f"{text}{copied}\nHoop,Size,big,,,,,,\n")]))
    assert [fact[::2] for fact in facts] == [("Kite", "red"), ("Drum", "red"), ("Hoop", "big")]
    with pytest.raises(InputError, match="out.csv: row 3: the head cell is empty"):
        Knowledge.open([write("out.csv", text + copied.replace("Drum", ""))])


def test_an_export_of_format_1_is_still_read(write, stored):
    assert stored(write("old.csv", "head,relation,tail,weight,origin\nKite,Mark,'=1+1,1,t.csv:2\n")) == {
        "=1+1": "old.csv:2"
    }


def test_an_export_whose_columns_were_rearranged_keeps_its_records(cases, tmp_path):
    before = Knowledge.open([cases / "layouts" / "log.csv"])
    header, *rows = csv.reader(exported(before, tmp_path / "out.csv").read_text().splitlines())
    with (tmp_path / "out.csv").open("w") as file:
        csv.writer(file).writerows([["Checked", *map(str.title, header[::-1])], *(["x", *row[::-1]] for row in rows)])
    after = Knowledge.open([tmp_path / "out.csv"])
    assert records(after) == records(before) and "'Checked'" in after.catalogue.tables[0].notes[0]
