"""The files of cases/layouts, with the results that their README gives."""

import csv
import io

import pytest
from PIL import Image

from kvqa.errors import InputError
from kvqa.tabular.files import read_tables, records_or_errors

TWO_OWNERS = "name,owner / Drill,Ann / Saw,Bob"


@pytest.mark.parametrize(
    ("name", "tables"),
    [
        ("sidenote.csv", f"{TWO_OWNERS} / Axe,Cy / Vice,Di"),
        ("hash-header.csv", "#,tool,owner / 1,Drill,Ann / 2,Saw,Bob / 3,Axe,Cy"),
        ("wrapper.json", "name,kind,owner / Demitasse,espresso cup,Ann / Biscuit,tabby cat,Bob"),
        ("keyed.json", "name,owner,price / Drill,Ann,10 / Saw,Bob,2"),
        ("columns.json", TWO_OWNERS),
        (
            "merged-header.xlsx",
            "name,Purchase year,Purchase price,Sale year,Sale price / Drill,2020,100,2023,40 / Saw,2021,50,2024,20",
        ),
        ("units-row.csv", "name,weight (kg),price (EUR) / Drill,2,100 / Saw,1,50"),
        ("footnote.csv", "name,owner,price / Drill,Ann,10 / Saw,Bob,2"),
        (
            "two-tables.csv",
            "name,owner,price / Drill,Ann,10 / Saw,Bob,2 // "
            "supplier,city,phone / Acme,Leeds,0113 496 / Bosch,Stuttgart,0711 400",
        ),
        ("ditto.tsv", "name,owner,room / Drill,Ann,Shed / Saw,Ann,Van / Axe,Ann,Attic / Vice,Di,Loft"),
        (
            "merged-across.xlsx",
            "name,owner,keeper,room / Drill,Ann,Ann,Shed / Saw,Bob,Cy,Van / Axe,Di,Di,Loft / Vice,Di,Di,Loft",
        ),
        ("newline.xlsx", "name,note / Drill,line one\nline two / Saw,a_x000D_b"),
        ("embedded.xlsx", "name,owner,photo / Biscuit,Ann, / Cup,Bob,"),
        ("gbk.csv", "name,owner,origin / 电钻,张伟,中国 / 锯子,王芳,北京"),
        ("cp1251.csv", "name,owner,origin / Дрель,Иван,Россия / Пила,Ольга,Москва"),
        ("cp1250.csv", "name,owner,origin / Drill,Michał,Łódź / Saw,Dvořák,Plzeň"),
        ("macroman.csv", "name,owner,origin / Café cup,José,España / Saw,Müller,Köln"),
        ("sjis.csv", "name,owner,origin / ドリル,田中,日本 / のこぎり,佐藤,東京"),
    ],
)
def test_the_case_gives_its_tables(cases, shown, name, tables):
    assert shown(cases / "layouts" / name) == tables


@pytest.mark.parametrize(
    "name", ["same-name.csv", "log.csv", "facts400.csv", "three-snake.csv", "three-key.csv", "formats-libreoffice.csv"]
)
def test_a_plain_case_is_read_as_the_csv_module_reads_it(cases, records, notes, name):
    path = cases / "layouts" / name
    rows = csv.DictReader(io.StringIO(path.read_text(encoding="utf-8")))
    assert records(path) == [[{key: cell.strip() for key, cell in row.items() if cell} for row in rows]]
    assert not notes(path)


def test_a_side_note_costs_no_row(cases):
    [table] = read_tables(cases / "layouts/sidenote40.xlsx")
    assert (table.header_row, table.rows.tolist()) == (1, list(range(2, 42)))
    assert "row 30" in table.notes[0]


def test_both_header_rows_name_a_column(cases, records):
    [[cup, _]] = records(cases / "layouts/two-row-header2.csv")
    assert (cup["name"], cup["Purchase price"], cup["Sale price"]) == ("Demitasse", "100 EUR", "40 EUR")


def test_things_may_be_in_columns(cases, records):
    [things] = records(cases / "layouts/transposed.csv")
    assert [thing["name"] for thing in things] == ["Biscuit", "Demitasse No. 4", "Pathfinder"]
    assert things[2] == {"name": "Pathfinder", "kind": "rocket", "owner": "the launch team", "origin": "New Zealand"}


def test_a_cell_is_as_libreoffice_shows_it_or_else_its_plain_value(cases, records):
    [ours], [theirs] = (records(cases / "layouts" / name) for name in ("formats.xlsx", "formats-libreoffice.csv"))
    differing = {a["name"]: a["shown"] for a, b in zip(ours, theirs, strict=True) if a != b}
    moment = "2024-03-04 15:06:07"
    plain = {9: "0", 10: "1234.5", 16: "1.5", 17: "1500000", 18: "1500000", 21: "1500", 39: "12345", 44: "5"}
    plain |= dict.fromkeys((45, 46, 52, 53, 54, 56, 58, 59, 60), moment)
    plain |= {62: "1:30:00", 63: "0:01:24.5", 64: "0:01:24.5", 66: "1:30"}
    assert differing == {f"row{number:02}": text for number, text in plain.items()}


def test_pictures_in_and_over_cells_belong_to_their_rows(cases):
    [table] = read_tables(cases / "layouts/embedded.xlsx")
    sizes = {row: [len(picture) for picture in pictures] for row, pictures in table.pictures.items()}
    assert sizes == {0: [38_702], 1: [79_975]}
    assert Image.open(io.BytesIO(table.pictures[0][0])).format == "JPEG"


def test_an_encoding_is_named_unless_it_is_unicode(cases, notes):
    assert "Windows-1251" in notes(cases / "layouts/cp1251.csv")
    assert not notes(cases / "tables/utf16-tabs.txt")


def test_a_far_cell_adds_no_columns(cases):
    [table] = read_tables(cases / "layouts/farcell20000.xlsx")
    assert (len(table.rows), len(table.columns)) == (20_000, 3)


@pytest.mark.parametrize(
    ("name", "cause"), [("unquoted-commas.csv", "row 4: 4 cells"), ("repeated-text.xlsx", "limit of 500 MB")]
)
def test_the_case_is_refused(cases, name, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        list(read_tables(cases / "layouts" / name))


@pytest.mark.parametrize(("name", "good", "bad"), [("q-commas.csv", [2, 3, 5], 4), ("q-deep.jsonl", [1, 3], 2)])
def test_a_malformed_row_is_only_that_rows_error(cases, name, good, bad):
    rows = dict(records_or_errors(cases / "layouts" / name))
    assert f"row {bad}" in str(rows.pop(bad))
    assert [number for number, record in rows.items() if record["question"]] == good
