import json

import pytest

from kvqa.errors import InputError
from kvqa.tabular.files import read_tables

DRILL, SAW = {"name": "Drill", "owner": "Ann"}, {"name": "Saw", "owner": "Bob"}
TOOLS = "name,owner / Drill,Ann / Saw,Bob"


@pytest.fixture
def document(write):
    return lambda value: write("t.json", json.dumps(value, indent=1))


@pytest.mark.parametrize(
    ("value", "tables"),
    [
        ({"status": "ok", "response": {"count": 2, "tools": [DRILL, SAW]}}, TOOLS),
        ({"name": "Our shed", "items": [DRILL, SAW]}, TOOLS),
        ({"schema": {"fields": [{"name": "name"}, {"name": "owner"}]}, "data": [DRILL, SAW]}, TOOLS),
        ({"data": {"tools": {"edges": [{"node": DRILL}, {"node": SAW}]}}}, TOOLS),
        ({"records": [{"id": "r1", "fields": DRILL}]}, "id,name,owner / r1,Drill,Ann"),
        ({"product": DRILL}, "name,owner / Drill,Ann"),
        ({"tools": {"Drill": {"owner": "Ann"}, "Saw": {"owner": "Bob"}}}, TOOLS),
        ({"version": 2, "items": {"Drill": {"owner": "Ann"}, "Saw": {"owner": "Bob"}}}, TOOLS),
        ({"Drill": {"owner": "Ann"}}, "name,owner / Drill,Ann"),
        ({"Drill": {"owner": "Ann", "size": {"cm": 9}}}, "name,owner,size cm / Drill,Ann,9"),
        ({"T1": DRILL, "T2": SAW}, "id,name,owner / T1,Drill,Ann / T2,Saw,Bob"),
        ({"name": {"0": "Drill", "1": "Saw"}, "owner": {"0": "Ann", "1": "Bob"}}, TOOLS),
        ({"owner": {"Drill": "Ann", "Saw": "Bob"}}, TOOLS),
        ({"columns": ["name", "owner"], "index": [0, 1], "data": [["Drill", "Ann"], ["Saw", "Bob"]]}, TOOLS),
        ([["name", "owner"], ["Drill", "Ann"], ["Saw", "Bob"]], TOOLS),
        ({"range": "A1:B3", "values": [["name", "owner"], ["Drill", "Ann"], ["Saw", "Bob"]]}, TOOLS),
        ({"Drill": 10, "Saw": 2, "Axe": 3}, "name,value / Drill,10 / Saw,2 / Axe,3"),
        ({"tools": [DRILL, SAW], "people": [{"name": "Ann"}]}, f"{TOOLS} // name / Ann"),
        (
            [{"room": "Shed", "items": [DRILL, SAW]}],
            "room,items name,items owner / Shed,Drill,Ann // name,owner,room / Drill,Ann,Shed / Saw,Bob,Shed",
        ),
        (
            {"rooms": [{"name": "Shed", "tools": [DRILL, SAW]}]},
            "name,tools name,tools owner / Shed,Drill,Ann // name,owner,part of / Drill,Ann,Shed / Saw,Bob,Shed",
        ),
        (DRILL | {"reviews": [{"stars": 5}]}, "name,owner,reviews stars / Drill,Ann,5"),
        ({"tool": "Drill", "owner": "Ann", "reviews": [{"stars": 5}]}, "tool,owner,reviews stars / Drill,Ann,5"),
        ([{"name": "Drill", "attributes": [{"name": "owner", "value": "Ann"}]}], "name,owner / Drill,Ann"),
    ],
)
def test_the_records_are_found_in_any_shape(document, shown, value, tables):
    assert shown(document(value)) == tables


def test_keys_beside_the_records_are_noted_and_several_tables_are_cited_by_key(document):
    tools, people = read_tables(document({"total": 2, "tools": [DRILL, SAW], "people": [{"name": "Ann"}]}))
    assert (tools.origin, people.origin) == ("t.json:tools", "t.json:people")
    assert tools.notes == ["keys beside the records were left out: 'total'"]


def test_numbers_keep_their_spelling_and_lists_give_several_values(write, records):
    lines = '{"name": "Kite", "price": 1.10, "tags": ["a", "b"], "size": {"cm": 90}}\n\n{"Name": "Drum", "new": true}\n'
    path = write("t.jsonl", lines)
    assert records(path) == [
        [{"name": "Kite", "price": "1.10", "tags": "a | b", "size cm": "90"}, {"name": "Drum", "new": "true"}]
    ]
    assert next(read_tables(path)).rows.tolist() == [1, 3]


@pytest.mark.parametrize("text", ['{"items": [\n%s,\n%s\n]}', "[%s\n,%s]", "%s\n%s"])
def test_a_document_is_told_from_json_lines(write, shown, text):
    assert shown(write("t.json", text % (json.dumps(DRILL), json.dumps(SAW)))) == TOOLS


def test_indented_objects_may_follow_each_other(write, shown):
    assert shown(write("t.json", json.dumps(DRILL, indent=2) + "\n" + json.dumps(SAW, indent=2))) == TOOLS


def test_linked_data_gives_a_table_for_each_type_joined_by_name(document, records):
    lamp = {
        "@type": "Product",
        "schema:name": [{"@value": "Lampe", "@language": "fr"}, {"@value": "Lamp", "@language": "en"}],
        "brand": {"@id": "#wick"},
        "weight": {"@type": "QuantitativeValue", "value": 2, "unitCode": "KGM"},
        "offers": {"@type": "Offer", "availability": "https://schema.org/InStock"},
        "additionalProperty": [{"@type": "PropertyValue", "name": "Bulb", "value": "E27"}],
    }
    brand = {"@id": "#wick", "@type": "Brand", "name": "Wick Works"}
    listed = {"@type": "ItemList", "itemListElement": [{"@type": "ListItem", "position": 1, "item": lamp}]}
    [product], [maker] = records(document({"@context": "https://schema.org", "@graph": [listed, brand]}))
    assert maker == {"name": "Wick Works", "type": "Brand"}
    assert product == {
        "name": "Lamp",
        "brand": "Wick Works",
        "weight": "2 kg",
        "offers availability": "InStock",
        "Bulb": "E27",
        "type": "Product",
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"name": "a"}\n{"name": \n', "row 2: not valid JSON"),
        ('[\n{"name": "a"},\n{"name": }\n]', "row 3: not valid JSON"),
        ('[{"name": "a"}, 3]', "row 2: not a JSON object"),
        ('{"name": "\\ud83d"}', "half of an escaped character"),
    ],
)
def test_bad_json_is_refused_with_its_cause(write, text, cause):
    with pytest.raises(InputError, match=f"t.json: .*{cause}"):
        list(read_tables(write("t.json", text)))
