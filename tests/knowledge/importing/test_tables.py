import random
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.importing.files import import_file
from kvqa.knowledge.storage.manifest import Options


@pytest.mark.parametrize(
    "content",
    [
        "id,Name,Colour\n1,Kite,red\n2,Drum,blue\n",
        "SKU,Colour,Toy name\nAB-1,red,Kite\nAB-2,blue,Drum\n",
        ",Toy,Colour\n0,Kite,red\n1,Drum,blue\n",
        "Toy,Colour,Maker name\nKite,red,Ana\nDrum,blue,Bo\n",
        "sep=;\nToy;Colour\nKite;red\n",
        "Exported,2024,\nName,Colour,Size\nKite,red,3\n",
        "Object,Relation,Value\nKite,Colour,red\n",
        "Kite,Colour,red\nKite,Size,3\n",
        'Kite\tColour\tred\nKite\tMotto\t"Up" we go\n',
    ],
)
def test_the_layout_and_the_name_column_are_found(write, own_facts, content):
    assert ("Kite", "Colour", "red") in own_facts(write("toys.csv", content))


def test_only_bars_separate_values(write, own_facts):
    path = write("t.csv", 'Name,Colours,Made of\nKite,red | blue,"silk, cane; 0,5 g glue"\n')
    assert {tail for _, _, tail in own_facts(path)} == {"red", "blue", "silk, cane; 0,5 g glue"}


def test_what_is_left_out_is_reported(write):
    wide = write("wide.csv", ",Name,,Colour\n0,Kite,x,red\n1,Drum,y,\n")
    long = write("long.csv", "head,relation,tail,note\na,b,c,d\n")
    first, second = Knowledge.open([wide, long]).catalogue.tables
    assert [column.header for column in first.columns] == ["Name", "column 3", "Colour"]
    assert "column 1" in first.notes[0] and "'note'" in second.notes[0]


@pytest.mark.parametrize(
    ("content", "fact"),
    [
        ("name,key,value\nKite,colour,red\nKite,size,3\n", ("Kite", "colour", "red")),
        ("Product,Attribute,Value\nKite,colour,red\n", ("Kite", "colour", "red")),
        ("Kite,made_of,silk\nDrum,hasPart,skin\n", ("Kite", "made_of", "silk")),
        ("name,property,value\nAnn,12 High St,300\nAnn,3 Low Rd,200\n", ("Ann", "value", "300")),
        ("from,relationship,phone\nAnn,sister,555\n", ("Ann", "phone", "555")),
    ],
)
def test_three_columns_are_triples_only_when_they_clearly_are(write, own_facts, content, fact):
    assert fact in own_facts(write("t.csv", content))


def test_the_name_column_can_be_given(write):
    path = write("t.csv", "Name,Owner\nKite,Ann\n")
    assert import_file(path, Options(name_column="owner")).tables[0].name(0) == "Ann"


@pytest.mark.parametrize("seed", range(5))
def test_every_form_of_a_random_table_gives_the_same_records(write, own_facts, seed):
    chance = random.Random(seed)
    values = ["007", "1.10", "0,42", "2024-03-04", "yes", "a, b", "Skarnøy", "12 kg", "N/A", "x" * 300]
    things = {
        f"Thing {chance.randrange(10**9)}": {key: chance.choice(values) for key in chance.sample("abcde", 3)}
        for _ in range(chance.randint(1, 30))
    }
    facts = [(name, f"col_{key}", value) for name, cells in things.items() for key, value in cells.items()]
    chance.shuffle(facts)
    wide = [["name", *(f"col_{key}" for key in "abcde")]]
    wide += [[name, *(cells.get(key, "") for key in "abcde")] for name, cells in things.items()]
    turtle = [f'<x:{name[6:]}> <x:label> "{name}" ; <x:{key}> "{value}" .' for name, key, value in facts]
    files = {
        "wide.tsv": map("\t".join, wide),
        "triples.tsv": map("\t".join, [("subject", "predicate", "object"), *facts]),
        "t.ttl": [*turtle, *(f'<x:col_{key}> <x:label> "col_{key}" .' for key in "abcde")],
    }
    for name, lines in files.items():
        assert set(own_facts(write(name, "\n".join(lines)))) == set(facts)


def test_aliases_and_photos_are_no_facts(write, own_facts):
    photos = [write("p/a, b.jpg", "1"), write("p/c.PNG", "2")]
    cells = 'Kite,"Flyer; Big, Red","p/a, b.jpg; p\\c.PNG",https://x.example/k.jpg'
    path = write("t.csv", f"Name,Also known as,Snap,Image\n{cells}\n")
    [table] = Knowledge.open([path]).catalogue.tables
    assert (table.aliases(0), table.photos(0)) == (["Flyer", "Big, Red"], photos)
    assert set(own_facts(path)) == {("Kite", "Image", "https://x.example/k.jpg")}


def test_json_keeps_numbers_as_written_and_unfolds_lists(write, own_facts):
    lines = '{"name": "Kite", "price": 1.10, "tags": ["a", "b"], "size": {"cm": 90}}\n\n{"Name": "Drum", "new": true}\n'
    assert own_facts(write("t.jsonl", lines)) == {
        ("Kite", "price", "1.10"): "t.jsonl:1",
        ("Kite", "tags", "a"): "t.jsonl:1",
        ("Kite", "tags", "b"): "t.jsonl:1",
        ("Kite", "size cm", "90"): "t.jsonl:1",
        ("Drum", "new", "true"): "t.jsonl:3",
    }


def test_parquet_values_become_text(tmp_path, own_facts):
    columns = {"name": ["Kite", "Drum"], "tags": [None, ["a", "b"]], "kg": [0.5, float("nan")]}
    pq.write_table(pa.table(columns | {"made": [datetime(2020, 1, 2), None]}), tmp_path / "t.parquet")
    assert own_facts(tmp_path / "t.parquet") == {
        ("Kite", "kg", "0.5"): "t.parquet:1",
        ("Kite", "made", "2020-01-02"): "t.parquet:1",
        ("Drum", "tags", "a"): "t.parquet:2",
        ("Drum", "tags", "b"): "t.parquet:2",
    }


def test_merged_cells_uncomputed_formulas_and_notes_in_a_workbook(tmp_path, own_facts):
    workbook = Workbook()
    for row in (["Name", "Shelf", "Sum"], ["Kite", "top", "=1+1"], ["Drum"]):
        workbook.active.append(row)
    workbook.active.merge_cells("B2:B3")
    notes = workbook.create_sheet("Notes", 0)
    notes.append(["Read me"])
    notes.append(["Counted in May."])
    workbook.save(tmp_path / "t.xlsx")
    assert set(own_facts(tmp_path / "t.xlsx")) == {
        ("Kite", "Shelf", "top"),
        ("Drum", "Shelf", "top"),
        ("Kite", "Sum", "=1+1"),
    }


def test_rdf_lists_blank_nodes_and_bare_identifiers(write, own_facts):
    turtle = '@prefix : <http://x.example/> . :Red_Kite :price 1.10 ; :parts (:sail "tail") ; :size [ :cm 090 ] .'
    assert set(own_facts(write("t.ttl", turtle))) == {
        ("Red Kite", "price", "1.10"),
        ("Red Kite", "parts", "sail"),
        ("Red Kite", "parts", "tail"),
        ("Red Kite", "size", "Red Kite size"),
        ("Red Kite size", "cm", "090"),
    }


def test_rdf_resources_that_share_a_label_stay_apart(write):
    turtle = """@prefix : <http://x.example/> .
        :Q90 :label "Paris" ; :country "France" . :Q16 :label "Paris" ; :country "USA" .
        :kite :label "Kite" ; :altLabel "Big, Red", "Flyer" ; :madeIn :Q16 . :hoop :label "Hoop" ."""
    catalogue = Knowledge.open([write("t.ttl", turtle)]).catalogue
    [kite], [join] = catalogue.named("Big, Red"), catalogue.joins
    [paris] = join.forward(kite.row)
    assert kite.table.columns[join.source_column].text(kite.row) == "Paris (Q16)"
    assert join.target.columns[1].text(paris) == "USA"
    assert len(catalogue.named("Paris")) == 2 and catalogue.named("Hoop")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "Name,Town\nA,x\nB,Ossery, Lower\nC,y\n", "row 3: 3 cells under a header of 2"),
        ("t.csv", "head,relation,tail\na,b,c\n,b,c\n", "row 3: the head cell is empty"),
        ("t.csv", "head,relation,tail,weight\na,b,c,high\n", "row 2: the weight 'high'"),
        ("t.csv", b"\x89PNG\0\0", "not a text file"),
        ("t.csv", "", "no data rows"),
        ("t.csv.gz", b"\x1f\x8b\x08", "ended"),
        ("t.jsonl", '{"name": "a"}\n{"name": \n', "row 2: not valid JSON"),
        ("t.jsonl", "{}\n", "no data rows"),
        ("t.nt", "<a:a> <a:b> <a:c> .\n<a:a> b .\n", "line 2: not valid RDF"),
        ("t.xlsx", "Name,Town", "not a readable workbook"),
        ("t.parquet", "Name,Town", "not a readable Parquet file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(write, own_facts, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        own_facts(write(name, content))
