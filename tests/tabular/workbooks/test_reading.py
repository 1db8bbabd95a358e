import io
import zipfile
from datetime import date

import openpyxl
import pytest
import xlsxwriter
import xlwt
from odf import draw, style, table, text
from odf.opendocument import OpenDocumentSpreadsheet
from PIL import Image

from kvqa.errors import InputError
from kvqa.tabular.files import read_tables

STOCK = "name,shelf,case,bought / Kite,top,007,1987-03-04 / Drum,top,012,"


def picture(colour):
    content = io.BytesIO()
    Image.new("RGB", (16, 16), colour).save(content, "PNG")
    return content


def test_xlsx_merges_formulas_errors_and_other_sheets(tmp_path, shown, notes):
    workbook = openpyxl.Workbook()
    for row in (["Our toys"], ["name", "shelf", "sum"], ["Kite", "top", "=1+1"], ["Drum", None, "#N/A"]):
        workbook.active.append(row)
    workbook.active.merge_cells("A1:C1")
    workbook.active.merge_cells("B3:B4")
    workbook.create_sheet("Notes", 0).append(["Counted in May."])
    workbook.create_sheet("Old").sheet_state = "hidden"
    workbook.save(path := tmp_path / "t.xlsx")
    assert shown(path) == "name,shelf,sum / Kite,top,=1+1 / Drum,top,"
    assert all(note in notes(path) for note in ("'Notes' has a single column", "hidden sheet 'Old'", "row 4", "#N/A"))


def test_xlsx_merged_headings_give_sections_and_rich_text_is_joined(tmp_path, shown):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["name", "owner", "price"])
        sheet.merge_range("A2:C2", "Shed")
        sheet.write_rich_string("A3", "Big ", workbook.add_format({"bold": True}), "saw")
        sheet.write_row(2, 1, ["Bob", 2])
        sheet.merge_range("A4:B4", "Total")
        sheet.write("C4", 2)
    assert shown(path) == "name,owner,price,section / Big saw,Bob,2,Shed"


def test_xlsx_a_picture_belongs_to_the_row_that_holds_most_of_it(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for row, cells in enumerate([["name", "owner"], ["Kite", "Ann"], ["Drum", "Bob"], ["Ball", "Cy"]]):
            sheet.write_row(row, 0, cells)
        sheet.insert_image("C1", "logo.png", {"image_data": picture("black")})
        sheet.insert_image("C2", "kite.png", {"image_data": picture("red"), "y_offset": 2})
        sheet.insert_image("C2", "drum.png", {"image_data": picture("green"), "y_offset": 18})
        sheet.embed_image("C4", "ball.png", {"image_data": picture("blue")})
    [toys] = read_tables(path)
    assert toys.pictures == {row: [picture(colour).getvalue()] for row, colour in enumerate(["red", "green", "blue"])}
    assert "1 picture(s)" in toys.notes[0]


def test_xlsx_from_other_programs_may_have_prefixes_and_no_cell_addresses(cases, tmp_path, shown):
    sheet = """<x:worksheet xmlns:x="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><x:cols/><x:sheetData>
        <x:row><x:c t='s'><x:v>0</x:v></x:c><x:c/>
          <x:c t="inlineStr"> <x:is> <x:t><![CDATA[a < b]]></x:t> </x:is> </x:c></x:row>
        <x:row/><x:row ht="9" r="5"><x:c t="str"><x:f>A9</x:f><x:v>R&amp;D</x:v></x:c>
          <x:c t="b" r="C5"> <x:v>1</x:v> </x:c></x:row></x:sheetData></x:worksheet>"""
    with zipfile.ZipFile(cases / "layouts/newline.xlsx") as old, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, sheet if name.endswith("sheet1.xml") else old.read(name))
    assert shown(tmp_path / "t.xlsx") == "name,a < b / R&D,TRUE"


def test_xls_cells_are_read_as_displayed(tmp_path, shown, notes):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Stock")
    for column, name in enumerate(["name", "shelf", "case", "bought"]):
        sheet.write(0, column, name)
    for row, (name, case) in enumerate([("Kite", 7), ("Drum", 12)], 1):
        sheet.write(row, 0, name)
        sheet.write(row, 2, case, xlwt.easyxf(num_format_str="000"))
    sheet.write_merge(1, 2, 1, 1, "top")
    sheet.write(1, 3, date(1987, 3, 4), xlwt.easyxf(num_format_str="M/D/YY"))
    workbook.add_sheet("Old").visibility = 1
    workbook.save(path := tmp_path / "t.xls")
    assert shown(path) == STOCK
    assert notes(path) == "the hidden sheet 'Old' was left out"


def test_ods_cells_are_read_as_displayed(tmp_path, shown):
    def cell(content="", **attributes):
        made = table.TableCell(**attributes)
        made.addElement(text.P(text=content))
        return made

    document = OpenDocumentSpreadsheet()
    hidden = style.Style(name="hidden", family="table")
    hidden.addElement(style.TableProperties(display="false"))
    document.automaticstyles.addElement(hidden)
    kite, frame = cell("Kite"), draw.Frame()
    frame.addElement(draw.Image(href=document.addPictureFromString(picture("red").getvalue(), "image/png")))
    kite.addElement(frame)
    bought = cell("03/04/87", valuetype="date", datevalue="1987-03-04")
    rows = [
        [cell(name) for name in ("name", "shelf", "case", "bought")],
        [kite, cell("top", numberrowsspanned=2), cell("007", valuetype="float", value=7), bought],
        [cell("Drum"), table.CoveredTableCell(), cell("012"), table.TableCell(numbercolumnsrepeated=16_000)],
    ]
    for sheet, lines in (
        (table.Table(name="Old", stylename=hidden), [[cell("a"), cell("b")]]),
        (table.Table(name="Stock"), rows),
    ):
        for cells in lines:
            sheet.addElement(row := table.TableRow())
            for made in cells:
                row.addElement(made)
        sheet.addElement(table.TableRow(numberrowsrepeated=1_000_000))
        document.spreadsheet.addElement(sheet)
    document.save(path := tmp_path / "t.ods")
    assert shown(path) == STOCK
    [stock] = read_tables(path)
    assert (stock.origin, stock.pictures) == ("t.ods:Stock", {0: [picture("red").getvalue()]})


def test_a_workbook_that_is_cut_short_is_refused(cases, write):
    with pytest.raises(InputError, match="t.xlsx: not a readable workbook"):
        list(read_tables(write("t.xlsx", (cases / "layouts/newline.xlsx").read_bytes()[:3000])))
