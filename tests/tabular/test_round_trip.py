"""A random table, written in each layout and file type, is read back as the same records."""

import csv
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt
from odf import table, text
from odf.opendocument import OpenDocumentSpreadsheet

SEEDS = range(12)
SYLLABLES = [consonant + vowel for consonant in "bdgklvzř" for vowel in "aiouü"]
SUPPLIERS = [["supplier", "city"], ["Acme", "Leeds"], ["Bosch", "Ulm"]]


def word(chance):
    return "".join(chance.choices(SYLLABLES, k=3)).title()


VALUES = {
    "owner": word,
    "room": lambda chance: chance.choice(["Shed", "Stock Room", "Van"]),
    "serial": lambda chance: f"{chance.randrange(10_000):05}",
    "acquired": lambda chance: f"20{chance.randrange(25):02}-03-{chance.randint(1, 28):02}",
    "notes": lambda chance: chance.choice(['a "big" one', "worn, but fine", "one;\ntwo", "=1+1", "NA"]),
    "sold": lambda chance: chance.choice(["yes", "no"]),
}


def random_table(chance):
    """A name, up to four other columns with some cells empty, a weight and a price."""
    others = chance.sample(list(VALUES), chance.randint(1, 4))
    rows = [
        [
            f"{word(chance)} {word(chance)}",
            *(VALUES[name](chance) if row == 0 or chance.random() > 0.15 else "" for name in others),
            str(chance.randint(1, 90)),
            f"{chance.uniform(1, 99):.2f}",
        ]
        for row in range(chance.choice([2, 3, 8, 70]))
    ]
    return ["name", *others, "weight", "price"], rows


def as_records(header, rows):
    return [{name: cell for name, cell in zip(header, row, strict=True) if cell} for row in rows]


# Each layout gives the sheet's rows and the tables that they hold.


def plain(header, rows, chance):
    return [header, *rows], [as_records(header, rows)]


def titled(header, rows, chance):
    sheet = [["Stock list"], ["Exported:", "2024-05-01"], [], header, *rows]
    return [["", *row] for row in [[], *sheet]], [as_records(header, rows)]


def spaced(header, rows, chance):
    spread = [line for row in rows for line in [[]] * chance.randint(0, 1) + [row]]
    return [header, *spread], [as_records(header, rows)]


def side_note(header, rows, chance):
    noted = chance.randrange(len(rows))
    note = [""] * chance.randint(0, 2) + ["checked by", "Ann"]
    return [header, *(row + note * (place == noted) for place, row in enumerate(rows))], [as_records(header, rows)]


def totals_and_footnotes(header, rows, chance):
    total = [chance.choice(["Total", "Grand total", ""]), *[""] * (len(header) - 2)]
    total.append(f"{sum(float(row[-1]) for row in rows):.2f}")
    return [header, *rows, total, [], ["* with VAT"], ["Source: our count"]], [as_records(header, rows)]


def two_header_rows(header, rows, chance):
    kept = len(header) - 2
    upper, lower = [""] * kept + ["Purchase", "", "Sale", ""], header + header[kept:]
    names = header[:kept] + [f"{group} {name}" for group in ("Purchase", "Sale") for name in header[kept:]]
    rows = [row + [str(chance.randint(1, 90)) for _ in range(2)] for row in rows]
    return [upper, lower, *rows], [as_records(names, rows)]


def units_row(header, rows, chance):
    units = [""] * (len(header) - 2) + ["kg", "EUR"]
    return [header, units, *rows], [as_records([*header[:-2], "weight (kg)", "price (EUR)"], rows)]


def repeated_header(header, rows, chance):
    cut = chance.randrange(1, len(rows))
    return [header, *rows[:cut], [], header, *rows[cut:]], [as_records(header, rows)]


def ditto_marks(header, rows, chance):
    rows[1][1] = rows[0][1]
    return [header, rows[0], [rows[1][0], '"', *rows[1][2:]], *rows[2:]], [as_records(header, rows)]


def stacked(header, rows, chance):
    return [header, *rows, [], *SUPPLIERS], [as_records(header, rows), as_records(SUPPLIERS[0], SUPPLIERS[1:])]


def side_by_side(header, rows, chance):
    right = SUPPLIERS + [[]] * len(rows)
    sheet = [[*row, "", *beside] for row, beside in zip([header, *rows], right, strict=False)]
    return sheet, [as_records(header, rows), as_records(SUPPLIERS[0], SUPPLIERS[1:])]


def things_in_columns(header, rows, chance):
    return [list(column) for column in zip(header, *rows, strict=True)], [as_records(header, rows)]


def attribute_pairs(header, rows, chance):
    names = [f"Attribute {number} {part}" for number in range(1, len(header)) for part in ("name", "value(s)")]
    sheet = [["name", *names]]
    for record in as_records(header, rows):
        pairs = chance.sample(list(record.items())[1:], len(record) - 1)
        sheet.append([record["name"], *(cell for pair in pairs for cell in pair)])
    return sheet, [as_records(header, rows)]


def save_text(path, rows):
    width = max(map(len, rows))
    with path.open("w", newline="", encoding="utf-16" if path.suffix == ".txt" else "utf-8") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix == ".txt" else ",")
        writer.writerows(row + [""] * (width - len(row)) for row in rows)


def save_xlsx(path, rows):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)


def save_xls(path, rows):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Stock")
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.write(number, column, cell)
    workbook.save(path)


def save_ods(path, rows):
    document, sheet = OpenDocumentSpreadsheet(), table.Table(name="Stock")
    for row in rows:
        sheet.addElement(line := table.TableRow())
        for content in row:
            line.addElement(cell := table.TableCell())
            for paragraph in content.split("\n"):
                cell.addElement(text.P(text=paragraph))
    document.spreadsheet.addElement(sheet)
    document.save(path)


SAVERS = {".csv": save_text, ".txt": save_text, ".xlsx": save_xlsx, ".xls": save_xls, ".ods": save_ods}
LAYOUTS = [plain, titled, spaced, side_note, totals_and_footnotes, two_header_rows, units_row, repeated_header]
LAYOUTS += [ditto_marks, stacked, side_by_side, things_in_columns, attribute_pairs]
JSON_SHAPES = {
    "array": lambda header, rows: as_records(header, rows),
    "wrapped": lambda header, rows: {"count": len(rows), "data": {"tools": as_records(header, rows)}},
    "keyed": lambda header, rows: {record.pop("name"): record for record in as_records(header, rows)},
    "columns": lambda header, rows: dict(zip(header, zip(*rows, strict=True), strict=True)),
    "arrays": lambda header, rows: [header, *rows],
    "linked": lambda header, rows: {"@context": "https://schema.org", "@graph": as_records(header, rows)},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_sheet_in_any_layout_gives_its_records(tmp_path, records, layout):
    for seed in SEEDS:
        chance = random.Random(seed)
        sheet, tables = layout(*random_table(chance), chance)
        suffix = list(SAVERS)[seed % len(SAVERS)]
        SAVERS[suffix](path := tmp_path / f"{seed}{suffix}", sheet)
        assert records(path) == tables, path


@pytest.mark.parametrize("shape", JSON_SHAPES)
def test_json_in_any_shape_gives_its_records(write, records, shape):
    for seed in SEEDS:
        header, rows = random_table(random.Random(seed))
        path = write(f"{seed}.json", json.dumps(JSON_SHAPES[shape](header, rows), indent=seed % 2 or None))
        assert records(path) == [as_records(header, rows)], path


def test_json_lines_and_parquet_give_their_records(tmp_path, write, records):
    for seed in SEEDS:
        header, rows = random_table(random.Random(seed))
        pq.write_table(pa.table(list(zip(*rows, strict=True)), header), tmp_path / "t.parquet")
        lines = write("t.jsonl", "\n".join(map(json.dumps, as_records(header, rows))))
        assert records(lines) == records(tmp_path / "t.parquet") == [as_records(header, rows)]
