from datetime import date
from math import nan

import numpy as np
import pytest

from kvqa.knowledge.records import ColumnType
from kvqa.text.dates import day_number


@pytest.fixture
def column_of(table_of):
    """A column of these cells, beside a column of names."""

    def read(header, *cells):
        quoted = (cell.replace('"', '""') for cell in cells)
        rows = "".join(f'Thing {chr(65 + number)},"{cell}"\n' for number, cell in enumerate(quoted))
        return table_of(f'name,"{header}"\n{rows}').columns[1]

    return read


@pytest.mark.parametrize(
    ("header", "cells", "unit", "values"),
    [
        ("Price", ["1.234,50", "1.000", "7"], "", [1234.5, 1000, 7]),
        ("Price", ["1,234.50", "1,000", "1.000"], "", [1234.5, 1000, 1]),
        ("Price", ["1,200", "3,400"], "", [1200, 3400]),
        ("Price", ["1 234 567,5", "12,-"], "", [1234567.5, 12]),
        ("Price (EUR)", ["40", "€7.50", "$3"], "EUR", [40, 7.5, nan]),
        ("Balance", ["$5.00", "($2.50)", "-$1", "$1.2m"], "$", [5, -2.5, -1, 1.2e6]),
        ("weight_kg", ["2", "500 g", "", "n/a"], "kg", [2, 0.5, nan, nan]),
        ("Size", ["ca 180 g", "1.1 kg", "250g", "1 l"], "g", [180, 1100, 250, nan]),
        ("Height", ["6 ft 6", "5 ft"], "ft", [6.5, 5]),
        ("Temp (C)", ["-18", "212 °F"], "C", [-18, 100]),
        ("Pack", ["1 box", "3 boxes"], "box", [1, 3]),
        ("Price", ["１２．５", "#DIV/0!", "inf"], "", [12.5, nan, nan]),
        ("Sales to date", ["45385"], "", [45385]),
        ("Stock Min", ["0", "1"], "", [0, 1]),
        ("Year", ["1999", "2004"], "", [1999, 2004]),
        ("Number", ["4", "12", "4"], "", [4, 12, 4]),
    ],
)
def test_numbers_are_read_by_the_whole_column(column_of, header, cells, unit, values):
    column = column_of(header, *cells)
    assert (column.type, column.unit, column.ambiguity) == (ColumnType.NUMBER, unit, "")
    np.testing.assert_array_equal(column.values, values)
    assert [column.text(row) for row in range(len(cells))] == cells


def test_other_columns_show_the_decimal_mark(table_of):
    assert table_of("name;price;stock\nCup;7,50;1.200\nJug;9,90;3.000\n").columns[2].values.tolist() == [1200, 3000]


def test_a_column_with_both_decimal_marks_is_ambiguous(column_of):
    column = column_of("Length", "1,5", "2.5", "1,250")
    np.testing.assert_array_equal(column.values, [1.5, 2.5, nan])
    assert "1,250" in column.ambiguity


@pytest.mark.parametrize(
    ("header", "cells", "first"),
    [
        ("Due", ["03/04/2024", "25/04/2024"], date(2024, 4, 3)),
        ("Due", ["03/04/2024", "04/25/2024"], date(2024, 3, 4)),
        ("Due (MM/DD/YYYY)", ["03/04/2024"], date(2024, 3, 4)),
        ("Due (dd/mm/yy)", ["03/04/24"], date(2024, 4, 3)),
        ("Due", ["03.04.2024"], date(2024, 4, 3)),
        ("Due", ["04/04/2024"], date(2024, 4, 4)),
        ("Due", ["Wed, 3 April 2024", "TBC"], date(2024, 4, 3)),
        ("Due date", ["20240403"], date(2024, 4, 3)),
        ("Purchase date", ["45385"], date(2024, 4, 3)),
        ("DOB", ["14-Mar-45"], date(1945, 3, 14)),
    ],
)
def test_dates_are_read_by_the_whole_column(column_of, header, cells, first):
    column = column_of(header, *cells)
    assert (column.type, column.ambiguity, column.values[0]) == (ColumnType.DATE, "", day_number(first))


@pytest.mark.parametrize("others", [["05/06/2024"], ["25/04/2024", "04/25/2024"]])
def test_an_ambiguous_date_has_no_value_and_a_cause(column_of, others):
    column = column_of("Due", "03/04/2024", *others)
    assert column.type == ColumnType.DATE and np.isnan(column.values[0]) and "03/04/2024" in column.ambiguity


def test_a_time_is_a_fraction_of_its_day(column_of):
    column = column_of("Updated", "1970-01-02T06:00:00Z", "Jan 2, 1970 6:00 PM", "1970-01-02 12:00 am")
    assert column.values.tolist() == [1.25, 1.75, 1]


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("Nuts", ["Y", "no", "traces", ""], [1, 0, nan, nan]),
        ("Vegan", ["1", "0"], [1, 0]),
        ("Fragile", ["x", ""], [1, nan]),
        ("Passed", ["✓", "X"], [1, 0]),
    ],
)
def test_flags(column_of, header, cells, values):
    column = column_of(header, *cells)
    assert column.type == ColumnType.FLAG
    np.testing.assert_array_equal(column.values, values)


@pytest.mark.parametrize(
    ("header", "cells", "kind"),
    [
        ("Sex", ["F", "F", "M"], "text"),
        ("Country", ["NO", "NO", "SE"], "text"),
        ("Seat", ["12A", "14C"], "text"),
        ("Phone", ["5550101234", "5550101235"], "text"),
        ("Bay", ["A1", "B2"], "text"),
        ("Feeding", ["10:30", "14:00"], "text"),
        ("Firmware", ["1.2.10", "1.3.11"], "id"),
        ("Drawer", ["007", "012"], "id"),
        ("Accession No", ["1998.12.1", "2001.3.14"], "id"),
        ("Artist", ["Vell, Orla", "Maro, Ives"], "text"),
        ("Town", ["Leeds, UK", "Lyon, France"], "text"),
        ("Notes", ["Loose, handle with care"], "long text"),
        ("Page", ["https://a.example/1"], "url"),
    ],
)
def test_lookalikes_have_their_own_type(column_of, header, cells, kind):
    assert column_of(header, *cells).type == kind


def test_a_list_is_split_outside_brackets_and_numbers(column_of):
    column = column_of("Ingredients", "Milk 1,5%, nuts (almond, pecan)", "salt; oil, cold-pressed", "['milk', 'egg']")
    assert [column.items(row) for row in range(3)] == [
        ["Milk 1,5%", "nuts (almond, pecan)"],
        ["salt", "oil, cold-pressed"],
        ["milk", "egg"],
    ]
    assert column.rows_with("SALT").tolist() == [1]


def test_rounded_barcodes_are_reported(table_of):
    assert "4.00638E+12" in table_of("name,EAN\nCup,4.00638E+12\n").notes[0]
