import gzip
import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from kvqa.errors import InputError
from kvqa.tabular import limits
from kvqa.tabular.files import read_tables

LONG = "x" * 1_000_001


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("t.csv.gz", lambda: gzip.compress(b"a,b\n" * 6_000_000), "100 times its size"),
        ("t.csv", lambda: "name,note\n" + "\n" * 10_000_001, "10,000,000 rows"),
        ("t.csv", lambda: f"name,note\nSaw,a\nAxe,{LONG}\n", "row 3: a cell is longer than the limit of 1,000,000"),
        ("t.csv", lambda: ",".join(f"c{n}" for n in range(2001)), "2,000 filled columns"),
        ("t.json", lambda: json.dumps([{"name": "Saw"}, {"name": LONG}]), "row 2: a cell is longer"),
        ("t.jsonl", lambda: "".join(f'{{"key {n}": 1}}\n' for n in range(2001)), "2,000 filled columns"),
        ("t.json", lambda: '{"name": "Saw", "a": ' + "[" * 150 + "]" * 150 + "}", "nested too deeply"),
        ("t.json", lambda: '{"a": ' * 500 + "1" + "}" * 500, "nested too deeply"),
        ("t.json", lambda: '{"@graph": ' * 500 + "{}" + "}" * 500, "nested too deeply"),
        ("t.json", lambda: '[{"a": 1, "fields": ' + '{"node": {"_source": ' * 400 + "1" + "}" * 801 + "]", "too deep"),
        ("t.json", lambda: "[" * 100_000, "nested too deeply"),
    ],
)
def test_a_file_past_a_limit_is_refused_by_name_of_the_limit(write, name, make, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        list(read_tables(write(name, make())))


def test_a_text_that_rows_share_counts_for_each_of_them(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_BYTES", limits.TEXT_BYTES._replace(most=limits.MB))
    shared = pa.DictionaryArray.from_arrays([0] * 2000, ["x" * 1000])
    for column in (shared, shared.dictionary_decode()):
        pq.write_table(pa.table({"terms": column}), tmp_path / "t.parquet")
        with pytest.raises(InputError, match="limit of 1 MB of text"):
            list(read_tables(tmp_path / "t.parquet"))


def test_a_workbook_that_packs_too_well_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(21 * limits.MB))
    with pytest.raises(InputError, match="100 times its size"):
        list(read_tables(tmp_path / "t.xlsx"))


def test_a_value_in_the_last_cell_of_a_sheet_is_only_a_side_note(tmp_path, shown, notes):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["name", "owner"])
        sheet.write_row(1, 0, ["Saw", "Bob"])
        sheet.write("XFD1048576", "oops")
    assert shown(tmp_path / "t.xlsx") == "name,owner / Saw,Bob"
    assert "row 1048576 ('oops')" in notes(tmp_path / "t.xlsx")
