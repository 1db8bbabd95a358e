import csv
import gzip
import io
import zipfile
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kvqa.errors import InputError
from kvqa.tabular.files import read_records, read_tables, records_or_errors
from kvqa.tabular.text import NoTable

CELLS = st.text(st.sampled_from("ab é’,;\t\"'\n0=."), min_size=1, max_size=8).map(str.strip)
CELLS = CELLS.filter(lambda cell: cell not in ("", '"', "''") and not cell.startswith('="'))
TOOLS = "name,owner / Drill,Ann / Saw,Bob"
PROSE = (
    "The drill lives in the shed, and Ann has the key to it.\n"
    "When the saw is blunt, take it to Bob before the weekend.\n"
    "Nobody may borrow the axe, not even for a single afternoon.\n"
)


def zipped(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return content.getvalue()


@given(
    st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_cells_survive_any_separator(tmp_path_factory, records, rows, delimiter, encoding):
    text, header = io.StringIO(), ("Name", "X", "Y", "Z")
    named = [(f"Thing {number}", *row) for number, row in enumerate(rows)]
    csv.writer(text, delimiter=delimiter).writerows([header, *named])
    path = tmp_path_factory.mktemp("table") / "t.csv"
    path.write_bytes(text.getvalue().encode(encoding))
    assert records(path) == [[dict(zip(header, row, strict=True)) for row in named]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", "sep=;\nname;owner\nDrill;Ann\nSaw;Bob\n"),
        ("t.csv", 'name,owner\n="Drill",Ann\nSaw,Bob'),
        ("t.txt", "Our tools\n\nname|owner\nDrill|Ann\nSaw|Bob\n"),
        ("t.xls", "name\towner\nDrill\tAnn\nSaw\tBob\n"),
        ("t", "name, owner\nDrill, Ann\nSaw, Bob\n"),
        ("t.csv.gz", gzip.compress(b"name,owner\nDrill,Ann\nSaw,Bob\n")),
    ],
)
def test_text_with_columns_is_read_under_any_name(write, shown, name, content):
    assert shown(write(name, content)) == TOOLS


def test_a_workbook_is_read_under_the_name_of_a_text_file(cases, write, shown):
    path = cases / "layouts/merged-across.xlsx"
    assert shown(write("t.csv", path.read_bytes())) == shown(path)


def test_quotes_in_plain_tsv_are_text(write, shown):
    assert shown(write("t.tsv", 'name\tmotto\nKite\t"Up" we go\n')) == 'name,motto / Kite,"Up" we go'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.pdf", "%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n"),
        ("t.csv", "%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n"),
        ("t.csv", b"\x89PNG\0\0"),
        ("t.csv", "<!DOCTYPE html>\n<html><body>Sign in, please</body></html>"),
        ("t.xls", "<table><tr><td>name</td></tr></table>"),
        ("t.csv", '[{"name": "Drill", "owner": "Ann"}]'),
        ("t.rtf", "{\\rtf1\\ansi a,b\nc,d}"),
        ("t.csv", PROSE),
        ("t.txt", PROSE),
        ("t.txt", "Notes\nKeep the shed locked\nLights off\n"),
        ("t.txt", "Shed\n\nKeep it locked.\nLights off, please.\n"),
        ("t.txt", "Dear Ann,\nthe drill is back.\nYours,\nBob\n"),
        ("t.md", "# Tools\n\nWho has what:\n\n| name | owner |\n|---|---|\n| Saw | Bob |\n\nAsk Ann.\nOr Bob.\n"),
        ("t.py", "import os, sys\nprint(os.name, sys.argv)\n"),
        ("t.yaml", "name: Drill\nowner: Ann\n"),
        ("t.docx", zipped({"word/document.xml": "<document/>"})),
        ("t.doc", b"\xd0\xcf\x11\xe0" + bytes(600)),
    ],
)
def test_what_is_no_table_is_not_read_as_one(write, name, content):
    with pytest.raises(NoTable, match=name):
        list(read_tables(write(name, content)))


@pytest.mark.parametrize(
    "content",
    [
        "name,care\nDrill,Keep it dry and put it back on the shelf when you are done.\n",
        "name\nA cordless drill with two batteries and a case of bits\nA saw for wood and for soft plastic pipes\n",
        'name,body\nCafé,"<meta charset=""windows-1252""><p>Größe</p>"\n',
        "BM,owner\nÉ1,Ann\n",
    ],
)
def test_a_table_is_not_taken_for_something_else(write, records, content):
    [rows] = records(write("t.csv", content))
    assert [next(iter(row.values())) for row in rows] == [line.split(",")[0] for line in content.splitlines()[1:]]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<p>Thick &amp; <b>warm</b></p><ul><li>one</li> <li>two</li></ul>", "Thick & warm\none\ntwo"),
        ("<style>p {}</style><a href='x>y'>Map</a><br/>here&nbsp;now", "Map\nhere now"),
        ("<p>&lt;b&gt; is bold</p>", "<b> is bold"),
        ("Tom &amp; Jerry&#39;s", "Tom & Jerry's"),
        ("Cafe\u0301\u00a0cup", "Café cup"),
        ("<script>document.title=1</script>", "<script>document.title=1</script>"),
        ("a<b and c>d", "a<b and c>d"),
        ("Ann <ann@example.org>", "Ann <ann@example.org>"),
        ("https://example.org/?a=1&copy=2", "https://example.org/?a=1&copy=2"),
    ],
)
def test_a_cell_is_the_text_that_a_reader_sees(write, records, cell, text):
    assert records(write("t.csv", f"name,body\nCup,{cell}\n")) == [[{"name": "Cup", "body": text}]]


def test_attribute_pairs_become_columns(cases, shown, records):
    assert shown(cases / "exports/attributes.csv") == (
        "Name,Regular price,Color,Material,Size / Beret,16,Mustard,, / Smock,30,Teal, Plum,,Small, Large / "
        "Sash,9,,Linen,"
    )
    [rows] = records(cases / "exports/slug-title.csv")
    assert [row.get("Size") for row in rows] == ["Small", "Large", None, None]


@pytest.mark.parametrize(
    "text",
    [
        "item name,item value / Ring,400",
        "product,attribute name,attribute value / Cup,colour,red / Cup,size,small",
        "name,option 1,option 2 / Cup,red,blue",
    ],
)
def test_other_columns_are_no_attribute_pairs(write, shown, text):
    assert shown(write("t.csv", text.replace(" / ", "\n"))) == text


def test_parquet_values_become_text(tmp_path, records, notes):
    columns = {"name": ["Kite", "Drum"], "tags": [None, ["a", "b"]], "kg": [0.5, float("nan")]}
    columns |= {"made": [datetime(2020, 1, 2), None], "scan": [b"\xff", None]}
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    assert records(tmp_path / "t.parquet") == [
        [{"name": "Kite", "kg": "0.5", "made": "2020-01-02"}, {"name": "Drum", "tags": "a | b"}]
    ]
    assert "'scan' holds binary" in notes(tmp_path / "t.parquet")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", 'name,town\nA,x\nB,"y\nC,z\n', "row 3: unclosed quote"),
        ("t.csv", "name,town\n" + "Ann,Leeds\n" * 50 + "Bob\0,Ulm\n", "line 52 holds a NUL"),
        ("t.csv.gz", b"\x1f\x8b\x08", "ended"),
        ("t.xlsx", "name,town", "not a readable workbook"),
        ("t.xls", b"\xd0\xcf\x11\xe0" + bytes(600), "not a readable workbook"),
        ("t.parquet", "name,town", "not a readable Parquet file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(write, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        list(read_tables(write(name, content)))


def test_records_have_row_numbers_and_plain_keys(write):
    table = write("q.csv", "\ufeffMy questions;\n\n Image ;QUESTION\na.jpg;What, then?\nTotal;\n")
    assert list(read_records(table)) == [
        (4, {"image": "a.jpg", "question": "What, then?"}),
        (5, {"image": "Total", "question": ""}),
    ]
    assert list(read_records(write("q.jsonl", '\r\n{"ID": 7}\r\n'))) == [(2, {"id": 7})]


def test_each_bad_json_line_is_its_own_error(write):
    rows = list(records_or_errors(write("q.jsonl", '{"id": \n{"id": 2}\nhello\n[4]\n  {"id": 5}\n')))
    assert [(number, isinstance(row, InputError)) for number, row in rows] == [
        (1, True),
        (2, False),
        (3, True),
        (4, True),
        (5, False),
    ]
