"""Sheets are written with ` / ` between rows; `-` alone is an empty row."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kvqa.errors import InputError
from kvqa.tabular.files import read_tables

TOOLS = "name,owner,price / Drill,Ann,10 / Saw,Bob,2"
GERMAN = "Werkzeug,Halter,Wert / Bohrer,Anna,10 / Säge,Bodo,2"
SUPPLIERS = "supplier,city / Acme,Leeds / Bosch,Ulm"


@pytest.fixture
def sheet(write):
    def sheet(text):
        """Saved as a spreadsheet saves it, with every row at one length."""
        rows = ["" if row == "-" else row for row in text.split(" / ")]
        width = max(row.count(",") for row in rows)
        return write("t.csv", "".join(row + "," * (width - row.count(",")) + "\n" for row in rows))

    return sheet


@pytest.mark.parametrize(
    ("text", "tables", "note"),
    [
        # Above the header
        (f"Stock list / - / {TOOLS}", TOOLS, "row 1 is above the header"),
        (f"Exported,2024-05-01 / {GERMAN}", GERMAN, "row 1 is above the header"),
        (f"Report,Stock list / Author,Ann / Date,2024-05-01 / - / {TOOLS}", TOOLS, "rows 1, 2 and 3 are above"),
        (f"Konto,123 / Inhaber,Anna / - / {GERMAN}", GERMAN, "rows 1 and 2 are above"),
        (f"Printed by:,Ann / {SUPPLIERS}", SUPPLIERS, "row 1 is above"),
        (f"Stock list, March / {SUPPLIERS}", SUPPLIERS, "row 1 is above"),
        (f"Stock list,,Page 1 of 1 / {TOOLS}", TOOLS, "row 1 is above"),
        ("Our tools / - / name / Drill / Saw", "name / Drill / Saw", "row 1 is above"),
        # Headers of several rows
        (
            ",Purchase,,Sale,, / name,year,price,year,price,notes / Drill,2020,100,2023,40,worn",
            "name,Purchase year,Purchase price,Sale year,Sale price,notes / Drill,2020,100,2023,40,worn",
            "rows 1 and 2 are read as one header",
        ),
        (
            "Werkzeug,Einkauf,,Verkauf, / ,Jahr,Wert,Jahr,Wert / Bohrer,2020,100,2023,40",
            "Werkzeug,Einkauf Jahr,Einkauf Wert,Verkauf Jahr,Verkauf Wert / Bohrer,2020,100,2023,40",
            "one header",
        ),
        (
            "name,owner,Dimensions,, / ,,width,height,depth / Box,Ann,1,2,3",
            "name,owner,Dimensions width,Dimensions height,Dimensions depth / Box,Ann,1,2,3",
            "one header",
        ),
        (
            "Prices / ,2023,2023,2024,2024 / name,cost,stock,cost,stock / ,EUR,pcs,EUR,pcs / Saw,1,2,3,4 / Axe,5,6,7,8",
            "name,2023 cost (EUR),2023 stock (pcs),2024 cost (EUR),2024 stock (pcs) / Saw,1,2,3,4 / Axe,5,6,7,8",
            "rows 2, 3 and 4 are read as one header",
        ),
        (
            "name,Sales,,Stock, / ,2023,2024,2023,2024 / Saw,1,2,3,4",
            "name,Sales 2023,Sales 2024,Stock 2023,Stock 2024 / Saw,1,2,3,4",
            "one header",
        ),
        ("name,Unit,Net / ,price,weight / Saw,2,1", "name,Unit price,Net weight / Saw,2,1", "one header"),
        ("name,weight,height (m) / Unit,[kg],m / Saw,2,1", "name,weight (kg),height (m) / Saw,2,1", "one header"),
        ("name,owner,price / ,,€ / Saw,Bob,2", "name,owner,price (€) / Saw,Bob,2", "one header"),
        (
            "name,size,weight,price / ,cm,kg,EUR / Saw,40 by 9,1,2",
            "name,size (cm),weight (kg),price (EUR) / Saw,40 by 9,1,2",
            "one header",
        ),
        (
            ",Shed,,Total, / name,count,value,count,value / Saw,1,2,3,4",
            "name,Shed count,Shed value,Total count,Total value / Saw,1,2,3,4",
            "one header",
        ),
        ("Author,Ann / name,material,material / Clock,oak,tin", "name,material,material / Clock,oak,tin", "row 1 is"),
        # Totals
        (f"{TOOLS} / Total,,12", TOOLS, "row 4 is a total"),
        (f"{TOOLS} / ,Total:,12", TOOLS, "row 4 is a total"),
        (f"{TOOLS} / ,,12", TOOLS, "row 4 is a total"),
        (f"{TOOLS} / - / Total value of stock,,12 / Average,,6", TOOLS, "rows 5 and 6 are totals"),
        (f"{TOOLS} / Total,2 items,=SUM(C2:C3)", TOOLS, "row 4 is a total"),
        (f"{GERMAN} / Summe,,12", GERMAN, "row 4 is a total"),
        ("name,price / Saw,2 / Axe,3 / Total,5", "name,price / Saw,2 / Axe,3", "row 4 is a total"),
        (
            f"{TOOLS} / Shed total,,12 / Axe,Cy,3 / Subtotal,,3 / Grand Total,,15",
            f"{TOOLS} / Axe,Cy,3",
            "rows 4, 6 and 7 are totals",
        ),
        (f"{TOOLS} / Total,everyone,12", TOOLS, "row 4 is a total"),
        # Notes
        (f"{TOOLS} / Total", TOOLS, "row 4 is a remark"),
        (f"{SUPPLIERS} / Source: our count, in May", SUPPLIERS, "row 4 is a remark"),
        (f"{TOOLS} / - / All were counted, and none is lost.", TOOLS, "row 5 is a remark"),
        (f"{TOOLS} / - / Prices include VAT / Ask Ann", TOOLS, "rows 5 and 6 are remarks"),
        (f"{TOOLS} / * on loan", TOOLS, "row 4 is a remark"),
        (f"{TOOLS} / - / Exported by,Ann", TOOLS, "row 5 is a remark"),
        (f"{TOOLS} / Total,,12 / Source:,stock take", TOOLS, "row 5 is a remark"),
        (f"{TOOLS} / All of the tools were counted in May.", TOOLS, "row 4 is a remark"),
        ("name,owner,price / Drill,Ann,10 / # from the van / Saw,Bob,2", TOOLS, "row 3 is a remark"),
        ("name,owner,price,,Updated in May / Drill,Ann,10 / Saw,Bob,2,,ask Bob", TOOLS, "beside the table"),
        ("name,owner,price / Drill,Ann,10,,VAT,20% / Saw,Bob,2", TOOLS, "row 2 ('VAT, 20%')"),
        (f"{TOOLS} / ,,,,see me", TOOLS, "row 4 ('see me')"),
        (",,name,owner,price / check!,,Drill,Ann,10 / ,,Saw,Bob,2", TOOLS, "row 2 ('check!')"),
        ("name,owner,price / Drill,Ann,10 / - / name,owner,price / Saw,Bob,2", TOOLS, "row 4 is the header again"),
        ("name,owner / Drill,Ann / Saw,〃 / Axe,''", "name,owner / Drill,Ann / Saw,Ann / Axe,Ann", "ditto"),
        # Sections
        (
            "name,owner / POWER TOOLS / Drill,Ann / HAND TOOLS / Saw,Bob / Axe,Cy",
            "name,owner,section / Drill,Ann,POWER TOOLS / Saw,Bob,HAND TOOLS / Axe,Cy,HAND TOOLS",
            "rows 2 and 4 are read as headings",
        ),
        (
            "Shed / name,price / Drill,10 / - / Van / name,price / Saw,2",
            "name,price,section / Drill,10,Shed / Saw,2,Van",
            "rows 1 and 5 are read as headings",
        ),
        # Several tables
        (f"{TOOLS} / - / {SUPPLIERS}", f"{TOOLS} // {SUPPLIERS}", "2 tables"),
        (f"{SUPPLIERS} / - / {TOOLS}", f"{SUPPLIERS} // {TOOLS}", "2 tables"),
        (f"Tools / {TOOLS} / Total,,12 / - / Suppliers / - / {SUPPLIERS}", f"{TOOLS} // {SUPPLIERS}", "2 tables"),
        (f"{TOOLS} / Suppliers / {SUPPLIERS}", f"{TOOLS} // {SUPPLIERS}", "2 tables"),
        (
            f"{GERMAN} / - / Firma,Rabatt,Sitz / Acme,5%,Ulm",
            f"{GERMAN} // Firma,Rabatt,Sitz / Acme,5%,Ulm",
            "from rows 1 and 5",
        ),
        (
            "name,owner,price,,supplier,city / Drill,Ann,10,,Acme,Leeds / Saw,Bob,2,,Bosch,Ulm / Axe,Cy,3",
            f"{TOOLS} / Axe,Cy,3 // {SUPPLIERS}",
            "2 tables",
        ),
        (
            "name,price,,name,price / Drill,10,,Axe,3 / Saw,2,,Vice,4",
            "name,price / Drill,10 / Saw,2 // name,price / Axe,3 / Vice,4",
            "2 tables",
        ),
        (
            "name,owner,price,,supplier,city / Drill,Ann,10,,Acme,Leeds / Saw,Bob,2,,Bosch,Ulm",
            f"{TOOLS} // {SUPPLIERS}",
            "2 tables",
        ),
        # Things in columns
        (",Drill,Saw / owner,Ann,Bob / price,10,2", TOOLS, "things are in the columns"),
        ("Attribute,Drill,Saw / owner,Ann,Bob / price,10,2", TOOLS, "things are in the columns"),
        ("Our tools / name,Drill,Saw / owner,Ann,Bob / price,10,2 / * in May", TOOLS, "things are in the columns"),
        (
            "Werkzeug,Bohrer,Säge / Halter,Anna,Bodo / Wert,10,2 / Lager,Keller,Wagen",
            "Werkzeug,Halter,Wert,Lager / Bohrer,Anna,10,Keller / Säge,Bodo,2,Wagen",
            "things are in the columns",
        ),
        ("name,Drill / owner,Ann / price,10", "name,owner,price / Drill,Ann,10", "things are in the columns"),
        ("Field,Value / Name,Drill / Owner,Ann", "Name,Owner / Drill,Ann", "things are in the columns"),
    ],
)
def test_a_layout_is_read_and_noted(sheet, shown, notes, text, tables, note):
    assert shown(sheet(text)) == tables
    assert note in notes(sheet(text))


@pytest.mark.parametrize(
    "text",
    [
        "brand,price / Shell,1.61 / Total,1.59",
        "name,kind,price / Skyr,yoghurt,2 / Total,yoghurt,2",
        "title,year / Alien,1979 / Heat,1995 / Total Recall,1990",
        "name,owner,price / Oral B,Ann,2 / Aim,Ann,1 / Colgate Total,,4",
        "name,owner,age / Rex,Ann,3 / Max,,12",
        "name,size,price / Cup,1,2 / ,2,3 / Bowl,1,4 / ,4,9",
        "name,owner,price / Drill,Ann,10 / Saw,,",
        "name,owner,price / Drill,, / Saw,Bob,2 / Axe,, / Vice,Di,4",
        "title,year / Alien,1979 / Star Wars: A New Hope,",
        "name,weight,price / Drill,unknown,on request / Saw,1,50",
        "name,weight,price / Drill,n/a,n/a / Saw,1,50",
        "name,material,material / Clock,oak,oak / Bell,iron,tin",
        "name,,owner / Drill,cordless,Ann / Saw,,Bob",
        ",owner / Drill,Ann / Saw,Bob",
        ",owner,room / Drill,Ann,Shed / Saw,Bob,Van",
        "name,owner, / Drill,Ann,red / Saw,Bob,blue",
        "name,2022,2023 / Drill,1,2 / Saw,3,4",
        "#,tool,owner / 1,Drill,Ann / 2,Saw,Bob",
        "Created,Titel,Halter / 2020-01-01,Bohrer,Anna / 2020-01-02,Säge,Bodo",
        "field,type,description / name,text,Its name / price,number,Its price",
        "item,qty / Key,2 / Label,40 / Tag,9 / Phone,1",
        "line,Jan,Feb / Rent,1,2 / Salary,3,4 / Tax,5,6",
        "nutrient,per 100 g,per serving / Energy,100,30 / Fat,3,1 / Sugar,9,3",
        "name,Mon,Tue / Ann,8,8 / Bob,off,ill / Cy,ill,off",
        "name,size,unit / Nail,2,cm / Pipe,1,”",
        "name,value,rating / Drill,1,2 / Saw,3,4",
        "Kite,colour,red / Kite,size,3 / Drum,colour,blue",
        "name / Drill / Total / Saw",
    ],
)
def test_a_plain_table_is_read_as_it_is(sheet, shown, notes, text):
    assert shown(sheet(text)) == text
    assert not notes(sheet(text))


@pytest.mark.parametrize(
    "text",
    [
        f"{TOOLS} / - / Axe,Cy,on request / Vice,Di,4",
        f"{TOOLS} / - / Axe,Cy,lost / Vice,Di,sold",
        f"{TOOLS} / - / Axe,,",
        "name,notes,price / Saw,Blunt.,2 / - / Big red drill,Keep it dry and oiled.,",
        "name,room / Drill,Shed / - / Key,Stock Room / Saw,Stock Room",
        "name,owner,room / - / Drill,Ann,Shed / - / Saw,Bob,Van / - / Axe,Cy,Loft",
        "name,owner,room / Drill,Ann,Shed / - / Saw,Bob, / Axe,Cy,",
    ],
)
def test_an_empty_row_alone_starts_no_table(sheet, shown, text):
    assert shown(sheet(text)) == text.replace(" / - / ", " / ")


def test_an_empty_column_alone_starts_no_table(sheet, shown):
    assert shown(sheet("name,,owner,price / Drill,,Ann,10 / Saw,,Bob,2")) == TOOLS
    assert shown(sheet("name,owner,,price,room / Drill,Ann,,10,Shed / Saw,Bob")) == (
        "name,owner,price,room / Drill,Ann,10,Shed / Saw,Bob,,"
    )


def test_a_markdown_table_is_read(write, shown):
    text = "```\n| name | owner | price |\n|---|---|--:|\n| Drill | Ann | 10 |\n| Saw | Bob | 2 |\n```\n"
    assert shown(write("t.csv", text)) == TOOLS


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("name,care\nAxe,Clean, dry, oil\nSaw,Oil it\nVice,Grease\n", 2),
        ("name,care\nSaw,Oil it\nAxe,Clean, dry, oil\n", 3),
        ("name,care\nSaw,Oil, dry\nAxe,Clean, dry\n", 2),
        ("Werkzeug,Pflege\nAxt,putzen, trocknen, ölen\nSäge,ölen, wischen, lagern\nZange,fetten\n", 2),
        ("name\nDrill\nSaw, large\nAxe\n", 3),
    ],
)
def test_a_stray_separator_is_refused_by_its_row(write, text, row):
    with pytest.raises(InputError, match=f"t.csv: row {row}: .* cells under a header of"):
        list(read_tables(write("t.csv", text)))


def test_a_side_note_is_no_stray_separator_where_excel_padded_only_its_neighbours(write, records):
    rows = [f"Tool {n},Ann" + ("" if n < 16 else ",lent" if n == 20 else ",") for n in range(1, 32)]
    assert records(write("t.csv", "\n".join(["name,owner", *rows]))) == [
        [{"name": f"Tool {n}", "owner": "Ann"} for n in range(1, 32)]
    ]


CELLS = st.sampled_from(["", "", "", "name", "price", "Saw", "Ann", "2", "4", "Total", "kg", "2024", "* new", "〃"])


@settings(max_examples=200)
@given(st.lists(st.lists(CELLS, max_size=5), min_size=1, max_size=8))
def test_no_row_of_any_sheet_is_dropped_in_silence(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("sheet") / "t.csv"
    path.write_text("\n".join(",".join(row + [""] * (5 - len(row))) for row in rows), encoding="utf-8")
    tables = list(read_tables(path))
    read = {int(number) for table in tables for number in (table.header_row, *table.rows)}
    filled = {number for number, row in enumerate(rows, 1) if any(row)}
    assert filled <= read or any(table.notes for table in tables)
