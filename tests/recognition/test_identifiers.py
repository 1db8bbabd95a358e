import pytest

from kvqa.perception.codes import Barcode
from kvqa.perception.lines import Line
from kvqa.perception.photos import Box
from kvqa.recognition.code_odds import weigh_codes
from kvqa.recognition.identifiers import printed_codes, scanned_codes
from kvqa.recognition.subject import Subject

BOX = Box(0.1, 0.1, 0.3, 0.2)
ASSETS = """name,asset tag,plate,barcode
Laptop A,LT-0042,,036602301467
Laptop B,LT-0043,,4006381333931
Laptop C,LT-0044,,5000213101025
Van,VN-0001,FA02 MGX,
Truck,VN-0002,FA03 MGX,
"""


def line(text, doubtful=None, box=BOX, upside_down=""):
    return Line(text, box, tuple(0.5 if place == doubtful else 1.0 for place in range(len(text))), upside_down)


def answer(codes):
    """The name that is likely enough to answer for."""
    subject = weigh_codes(Subject(), codes, {}, 5)
    return next((each.record.name for each in subject.sightings if each.probability >= 0.75), None)


@pytest.mark.parametrize(
    ("read", "name"),
    [
        (line("LT-0042"), "Laptop A"),
        (line("Tag: lt 0043 (IT)"), "Laptop B"),
        (line("LT-OO44"), "Laptop C"),
        (line("2400-17", upside_down="LT-0042"), "Laptop A"),
        (line("FA02 MCX", doubtful=6), "Van"),
        (line("FA02 MCX"), None),
        (line("FA04 MGX", doubtful=3), None),
        (line("LT-0042", doubtful=6), None),
        (line("LT-00421"), None),
        (line("LT-0045"), None),
    ],
)
def test_a_printed_code_names_its_record_and_no_neighbour(catalogue, read, name):
    assert answer(printed_codes([read], catalogue(ASSETS))) == name


def test_a_doubtful_digit_is_believed_where_no_listed_code_is_near(catalogue):
    assert answer(printed_codes([line("KD19 RWE", doubtful=3)], catalogue(ASSETS + "Bus,VN-0003,KD19 RWE,\n"))) == "Bus"


def test_a_plate_in_two_rows_is_one_code(catalogue):
    rows = [line("FA03"), line("MGX", box=Box(0.1, 0.21, 0.3, 0.3))]
    assert answer(printed_codes(rows, catalogue(ASSETS))) == "Truck"


@pytest.mark.parametrize(
    ("payload", "name"),
    [("0036602301467", "Laptop A"), ("https://example.org/assets/LT-0043?tab=2", "Laptop B"), ("4006381333948", None)],
)
def test_a_barcode_names_its_record(catalogue, payload, name):
    assert answer(scanned_codes([Barcode(payload, BOX)], catalogue(ASSETS))) == name


def test_two_tags_in_one_photo_are_a_tie(catalogue):
    subject = weigh_codes(Subject(), printed_codes([line("LT-0042"), line("LT-0043")], catalogue(ASSETS)), {}, 5)
    assert [each.probability for each in subject.sightings] == pytest.approx([0.5, 0.5], abs=0.01)


def test_a_row_number_in_the_photo_proves_nothing(catalogue):
    assert answer(printed_codes([line("2")], catalogue("id,name\n1,Zebra\n2,Lion\n3,Bear\n"))) is None
