import pytest

from kvqa.knowledge.records import Catalogue

LONG = "The Very Long Account of a Voyage to the North in the Year of the Great Frost by One Who Was There"
SHOP = f"""No,name,SKU,ISBN,aka,Room,Door width,Supplier
1,Apron,AP-310,,Pinny,A1,,Old Spanner Garage
2,Apron with Pocket,AP-311,,,A1,,
3,Tessel Touchscreen Door Lock,TD-118,,,A2,,
4,Harbour Cup,HC-001,,,,,
5,Harbour Cup,HC-002,,,,,
6,Chef's Knife,CK-020,,,,,
7,"Vell, Orla",VO-001,,,,,
8,It,BK-001,0306406152,,,,
9,Lactose Free Milk,MK-100,,,,,
10,Snowboard,SB-100,,,,,
11,Red Mug,RM-100,,,,,
12,Blue Mug,BM-100,,,,,
13,{LONG},BK-002,,,,,
"""


@pytest.fixture
def shop(catalogue_of):
    return catalogue_of(shop=SHOP, suppliers="name,town\nOld Spanner Garage,Leeds\n")


def rows(records):
    return [record.row + 1 for record in records]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("apron", [1]),
        ("the aprons", [1]),
        ("Pinny", [1]),
        ("ap 311", [2]),
        ("Tessel lock", [3]),
        ("Harbour Cup", [4, 5]),
        ("chefs knives", [6]),
        ("Orla Vell", [7]),
        ("mug", []),
        ("Apron with Hood", []),
        ("AP-312", []),
        ("", []),
    ],
)
def test_named(shop, text, found):
    assert rows(shop.named(text)) == found


def test_called_takes_no_part_of_a_name(shop):
    assert (rows(shop.called("pinny")), shop.called("Tessel lock")) == ([1], ())


@pytest.mark.parametrize(
    ("question", "found"),
    [
        (
            "Is the Apron with Pocket dearer than the apron?",
            [("Apron with Pocket", [2], "name"), ("apron", [1], "name")],
        ),
        ("What is the pinny's price?", [("pinny", [1], "alias")]),
        ("How many harbour cups are left?", [("harbour cups", [4, 5], "name")]),
        ("Where are the chef's knives?", [("chef's knives", [6], "name")]),
        ("When was Orla Vell born?", [("Orla Vell", [7], "name")]),
        (f"Who wrote {LONG}?", [(LONG, [13], "name")]),
        ("Who wrote It?", [("It", [8], "name")]),
        ("price of ap310 and td 118", [("ap310", [1], "code"), ("td 118", [3], "code")]),
        ("What is no. 3?", [("3", [3], "code")]),
        ("Do we have a snow board?", [("snow board", [10], "code")]),
        ("What did the Tessel lock cost?", [("Tessel lock", [3], "part")]),
        ("Where is the lock?", [("lock", [3], "part")]),
        ("What is Spanner's town?", [("Spanner", [1], "part")]),
    ],
)
def test_mentions(shop, question, found):
    assert [(question[m.start : m.end], rows(m.records), m.how) for m in shop.mentions(question)] == found


@pytest.mark.parametrize(
    "question",
    [
        "Is it lactose free?",
        "Does it contain milk?",
        "Will it fit through the door?",
        "Is it red, and is it locked?",
        "Where is the mug?",
        "Which garage looks after it? Ring the garage.",
        "Are there more than 3, or is 4 enough for 5 kg?",
        "What is AP-310-XL, or AP-312?",
    ],
)
def test_ordinary_words_and_other_codes_are_no_mentions(shop, question):
    assert shop.mentions(question) == []


def test_a_code_is_found_with_its_column(shop):
    [table, _] = shop.tables
    assert shop.by_code("AP-31O") == [((table, 0), 2)] and shop.by_code("9780306406157") == [((table, 7), 3)]
    assert shop.by_code("RED MUG") == [((table, 10), 1)] and shop.by_code("AP-318") == shop.by_code("-") == []


def test_the_pattern_of_codes(catalogue_of):
    catalogue = catalogue_of(
        laptops="Tag,Plate,Vendor\nLT-0042,KD19 RWE,VN01\nLT-0043,SB16 KID,VN02\n",
        vendors="ID,Name\nVN01,Acme\nVN02,Bolt\n",
    )
    texts = ["LT-0099", "lt OO99", "AB12 CDE", "XY-0099", "LT-099", "VN03", "EXIT"]
    assert list(filter(catalogue.fits_code_pattern, texts)) == texts[:3]


def test_search_prefers_rare_words_and_short_names(shop):
    assert rows(shop.search(["aprons"], 5)) == [1, 2] and rows(shop.search(["blue", "mug"], 2)) == [12, 11]


def test_taught_photos_go_by_name_alias_or_id(shop, tmp_path):
    a, b, c = (tmp_path / name for name in "abc")
    taught = Catalogue(shop.tables, {"Pinny": [a], "HC-002": [b], "Tessel": [c]})
    assert {record.row + 1: taught.photos(record) for record in taught.taught} == {1: [a], 5: [b]}
    assert taught.fingerprint != shop.fingerprint


def test_an_empty_catalogue_finds_nothing():
    empty = Catalogue()
    assert not (
        empty or empty.named("a") or empty.mentions("a") or empty.search(["a"], 1) or empty.fits_code_pattern("")
    )
