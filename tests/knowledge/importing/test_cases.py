"""Every table in tests/cases gives the result that its README names."""

import csv

import pytest

from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge


@pytest.fixture
def case(cases, own_facts):
    return lambda name: own_facts(cases / "tables" / name)


@pytest.fixture
def reference(cases):
    with (cases / "tables" / "reference.csv").open(encoding="utf-8") as file:
        return {(row["Name"], key, row[key]) for row in csv.DictReader(file) for key in row if key != "Name"}


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("reference.csv", 3),
        ("bom.csv", 3),
        ("utf16-tabs.txt", 3),
        ("windows-1252.csv", 3),
        ("title-rows.csv", 6),
        ("triples.csv", 10),
        ("triples-no-header.tsv", 9),
    ],
)
def test_same_as_the_reference(case, reference, name, row):
    facts = case(name)
    assert set(facts) == reference and len(facts) == 48
    assert facts["Tide Clock", "Origin", "Skarnøy"] == f"{name}:{row}"


def test_decimal_commas_stay(case, reference):
    assert set(case("semicolon.csv")) == {(h, r, t.replace(".", ",")) for h, r, t in reference}


def test_headers_lose_their_stray_spaces(case, reference):
    assert {(h, r.lower(), t) for h, r, t in case("header-case.csv")} == {(h, r.lower(), t) for h, r, t in reference}


def test_workbook_cells_are_as_displayed_and_cited_by_sheet(case, reference):
    facts = case("two-sheets.xlsx")
    assert reference < set(facts)
    assert facts["Heron Ewer", "Case", "007"] == "two-sheets.xlsx:Objects:2"
    assert facts["Clock Room", "Floor", "basement"].startswith("two-sheets.xlsx:Galleries:")


def test_text_that_looks_like_a_number_or_a_gap_stays_text(case, cases):
    values = {(head, relation): tail for head, relation, tail in case("literal-values.csv")}
    assert [values["Heron Ewer", key] for key in ("Mark", "Drawer", "Lot", "Revision")] == ["NA", "007", "1e5", "1.10"]
    assert (values["Tide Clock", "Mark"], values["Moth Lantern", "Mark"]) == ("None", "null")
    assert ("Fox Mask", "Mark") not in values
    assert Knowledge.open([cases / "tables" / "literal-values.csv"]).catalogue.called("Fox Mask")


def test_a_line_break_in_a_cell_is_no_new_row(case):
    facts = case("quoted-newlines.csv")
    assert len({head for head, _, _ in facts}) == 3
    assert ("Heron Ewer", "Label", "Cast in one piece.\nHandle repaired.") in facts
    assert facts["Tide Clock", "Label", 'Known as "the Slow One"'] == "quoted-newlines.csv:3"


def test_two_columns_of_one_name_are_one_relation(case):
    facts = case("duplicate-headers.csv")
    assert {("Tide Clock", "Material", "oak"), ("Tide Clock", "Material", "brass")} <= set(facts)
    assert "Material.1" not in {relation for _, relation, _ in facts}


def test_tables_join_on_a_shared_name(cases):
    catalogue = Knowledge.open([cases / "tables" / f"shared-entity-{part}.csv" for part in "ab"]).catalogue
    (first, second), [join] = catalogue.named("tide clock"), catalogue.joins
    facts = [record.table.fact(record.row, 1) for record in (first, second)]
    assert [(fact.tail, fact.origin) for fact in facts] == [
        ("Clock Room", "shared-entity-a.csv:3"),
        ("fragile", "shared-entity-b.csv:2"),
    ]
    assert join.same_thing and join.forward(first.row).tolist() == [second.row]


def test_rdf_is_read_by_its_english_labels(cases, case):
    assert set(case("two-languages.ttl")) == {("Heron Ewer", "material", "bronze"), ("Tide Clock", "material", "oak")}
    catalogue = Knowledge.open([cases / "tables" / "two-languages.ttl"]).catalogue
    assert [record.name for record in catalogue.named("Horloge des marées")] == ["Tide Clock"]


@pytest.mark.parametrize(
    ("name", "fact"),
    [
        ("layouts/three-snake.csv", ("zebra", "home_habitat", "open_plains")),
        ("layouts/three-key.csv", ("Safe", "key", "K-17")),
        ("layouts/same-name.csv", ("Mug", "serial", "SN-002")),
        ("layouts/facts400.csv", ("Biscuit", "visited", "place 399")),
        ("exports/slug-title.csv", ("Harbour Espresso Cup", "Variant Price", "12.25")),
        ("exports/prefixed-headers.csv", ("Step Ladder", "HB.quantity", "1")),
        ("exports/occurrences.csv", ("Rana inventa", "family", "Inventidae")),
        ("exports/artworks-repeated-titles.csv", ("Harbour at Dusk", "artist", "Vell, Orla")),
        ("exports/label-and-name.ttl", ("Ember Field Burner", "isCompatibleWith", "Blue Gas Can")),
    ],
)
def test_layouts_and_exports(cases, own_facts, name, fact):
    facts = own_facts(cases / name)
    assert fact in facts and all(head != tail for head, _, tail in facts)


def test_markup_and_formulas_stay_text(case):
    assert {"<script>document.title=1</script>", "=1+1"} < {tail for _, _, tail in case("markup-and-formula.csv")}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("refuse-unclosed-quote.csv", "row 6: unclosed quote"), ("refuse-header-only.csv", "no data rows")],
)
def test_refusals_name_the_file_and_the_cause(case, name, cause):
    with pytest.raises(InputError, match=f"{name}: {cause}"):
        case(name)
