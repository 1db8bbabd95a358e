from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

from kvqa.errors import InputError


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
def test_the_layout_and_the_name_column_are_found(write, read, triples, content):
    assert ("Kite", "Colour", "red") in triples(read(write("toys.csv", content)))


def test_only_bars_separate_values(write, read, triples):
    path = write("t.csv", 'Name,Colours,Made of\nKite,red | blue,"silk, cane; 0,5 g glue"\n')
    assert {tail for _, _, tail in triples(read(path))} == {"red", "blue", "silk, cane; 0,5 g glue"}


def test_what_is_left_out_is_reported(write, read, triples, caplog):
    wide = write("wide.csv", "Name,Colour,,Count\nKite,red,x,2\n,green,,1\nDrum,,,\nTotal,,,3\n")
    assert set(triples(read(wide))) == {("Kite", "Colour", "red"), ("Kite", "column 3", "x"), ("Kite", "Count", "2")}
    read(write("long.csv", "head,relation,tail,note\na,b,c,d\n"))
    assert "row 3" in caplog.text and "'note'" in caplog.text


def test_aliases_and_photos_are_no_facts(write, read, triples, caplog):
    photos = write("p/a, b.jpg", "1"), write("p/c.PNG", "2")
    table = 'Name,Also known as,Snap,Image\nKite,"Flyer; Big, Red","p/a, b.jpg; p\\c.PNG; p/gone.jpg",https://x.example/k.jpg\n'
    graph = read(write("t.csv", table))
    [kite] = graph.entities()
    assert (kite.aliases, kite.photos) == (("Flyer", "Big, Red"), photos)
    assert set(triples(graph)) == {("Kite", "Image", "https://x.example/k.jpg")}
    assert "gone.jpg" in caplog.text


def test_json_keeps_numbers_as_written_and_unfolds_lists(write, read, triples):
    lines = '{"name": "Kite", "price": 1.10, "tags": ["a", "b"], "size": {"cm": 90}}\n\n{"Name": "Drum", "new": true}\n'
    assert triples(read(write("t.jsonl", lines))) == {
        ("Kite", "price", "1.10"): "t.jsonl:1",
        ("Kite", "tags", "a"): "t.jsonl:1",
        ("Kite", "tags", "b"): "t.jsonl:1",
        ("Kite", "size cm", "90"): "t.jsonl:1",
        ("Drum", "new", "true"): "t.jsonl:3",
    }


def test_parquet_values_become_text(tmp_path, read, triples):
    columns = {"name": ["Kite", "Drum"], "tags": [None, ["a", "b"]], "kg": [0.5, float("nan")]}
    pq.write_table(pa.table(columns | {"made": [datetime(2020, 1, 2), None]}), tmp_path / "t.parquet")
    assert triples(read(tmp_path / "t.parquet")) == {
        ("Kite", "kg", "0.5"): "t.parquet:1",
        ("Kite", "made", "2020-01-02"): "t.parquet:1",
        ("Drum", "tags", "a"): "t.parquet:2",
        ("Drum", "tags", "b"): "t.parquet:2",
    }


def test_merged_cells_uncomputed_formulas_and_notes_in_a_workbook(tmp_path, read, triples):
    workbook = Workbook()
    for row in (["Name", "Shelf", "Sum"], ["Kite", "top", "=1+1"], ["Drum"]):
        workbook.active.append(row)
    workbook.active.merge_cells("B2:B3")
    notes = workbook.create_sheet("Notes", 0)
    notes.append(["Read me"])
    notes.append(["Counted in May."])
    workbook.save(tmp_path / "t.xlsx")
    graph = read(tmp_path / "t.xlsx")
    assert set(triples(graph)) == {("Kite", "Shelf", "top"), ("Drum", "Shelf", "top"), ("Kite", "Sum", "=1+1")}
    assert graph.entity_count == 2


def test_rdf_lists_blank_nodes_and_bare_identifiers(write, read, triples):
    turtle = '@prefix : <http://x.example/> . :Red_Kite :price 1.10 ; :parts (:sail "tail") ; :size [ :cm 090 ] .'
    assert set(triples(read(write("t.ttl", turtle)))) == {
        ("Red Kite", "price", "1.10"),
        ("Red Kite", "parts", "sail"),
        ("Red Kite", "parts", "tail"),
        ("Red Kite", "size", "Red Kite size"),
        ("Red Kite size", "cm", "090"),
    }


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "Name,Town\nA,x\nB,Ossery, Lower\nC,y\n", "row 3: 3 cells under a header of 2"),
        ("t.csv", "head,relation,tail\na,b,c\n,b,c\n", "row 3: the head cell is empty"),
        ("t.csv", "head,relation,tail,weight\na,b,c,high\n", "row 2: the weight 'high'"),
        ("t.csv", "Name,Town\n,x\n", "'Name' is empty"),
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
def test_a_bad_file_is_refused_with_its_cause(write, read, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(write(name, content))
