"""Queries built by hand, so that no model stands between a query and its result."""

import pytest

from kvqa.knowledge.base import Knowledge
from kvqa.querying.naming import as_things
from kvqa.querying.paths import find_paths
from kvqa.querying.query import Condition, Query
from kvqa.querying.running import MOST_ROWS, run
from kvqa.querying.vocabulary import Comparator, Operation


def outcome(catalogue, operation, column, thing=None, where=None, other=None):
    paths = {path.label: path for path in reversed(find_paths(catalogue, catalogue.thing_tables[0]))}
    if where:
        label, comparator, *value = where
        where = Condition(paths[label], Comparator[comparator], *value)
    things = as_things(catalogue.named(other)) if other else ()
    query = Query(Operation[operation], paths[column], where, of_all=not thing, other=things)
    return run(query, as_things(catalogue.named(thing))[0] if thing else None)


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        (("CELL", "Wt (kg)", "Hammer Drill"), "2.4 kg"),
        (("CELL", "Price ($)", "T-12"), "$70.50"),
        (("CELL", "Shop", "T-12"), "Spindle & Co"),
        (("CELL", "Shop > Tel", "T-12"), "555-0172"),
        (("LATEST", "repairs > Fault", "T-11"), "Brushes worn"),
        (("EARLIEST", "repairs > Date", "T-11"), "2022-11-30"),
        (("ENTRY", "repairs > Fault", "T-11", ("repairs > Date", "HAS", "April 2023")), "Chuck slipping"),
        (("ENTRY", "repairs > Date", "T-11", ("repairs > Fault", "HAS", "brush")), "2024-08-19"),
        (("COUNT", "repairs", "T-11"), "3"),
        (("COUNT", "repairs", "T-14"), "0"),
        (("COUNT", "repairs", "T-11", ("repairs > Date", "GT", "2022")), "2"),
        (("COUNT", "tools", None, ("Wt (kg)", "LT", "2000 g")), "1"),
        (("COUNT", "tools", None, ("Shop > Town", "HAS", "aldwick")), "2"),
        (("SUM", "repairs > Cost ($)", "T-11"), "$67.25"),
        (("SUM", "Price ($)"), "$1410.00"),
        (("SUM", "repairs > Cost ($)", None, ("Mfr", "HAS", "Ferrum")), "$95"),
        (("MEAN", "Wt (kg)"), "21.77 kg"),
        (("MIN", "Wt (kg)"), "Angle Grinder"),
        (("MAX", "Price ($)", None, ("Cordless", "YES")), "Nail Gun"),
        (("MAX", "repairs > Cost ($)", "T-11"), "Chuck slipping"),
        (("MINVAL", "Next Insp"), "2001-03-01"),
        (("MORE", "Wt (kg)", "T-12", None, "T-11"), "Hammer Drill"),
        (("LESS", "Wt (kg)", "T-12", None, "T-11"), "Angle Grinder"),
        (("SAME", "Mfr", "T-11"), "Nail Gun"),
        (("SAME", "Shop > Town", "T-11"), "Plate Compactor"),
        (("LIST", "tools", None, ("Kit", "HAS", "case")), "Hammer Drill; Nail Gun"),
    ],
)
def test_an_operation_gives_the_value_worked_out_from_the_cells(workshop, query, answer):
    assert outcome(workshop, *query).answer == answer


@pytest.mark.parametrize(
    ("thing", "condition", "answer"),
    [
        ("T-11", ("Cordless", "YES"), "yes"),
        ("T-11", ("Out of Order", "NO"), "yes"),
        ("T-12", ("Out of Order", "NO"), "no"),
        ("T-11", ("Wt (kg)", "LT", "5 lb"), "no"),
        ("T-11", ("Wt (kg)", "LE", "2400 grams"), "yes"),
        ("T-11", ("Wt (kg)", "GT", "2.4"), "no"),
        ("T-11", ("Wt (kg)", "GT", "3 litres"), None),
        ("T-14", ("Wt (kg)", "GT", "1 kg"), None),
        ("T-11", ("Next Insp", "PAST"), "yes"),
        ("T-12", ("Next Insp", "PAST"), "no"),
        ("T-12", ("Next Insp", "GT", "June 2099"), "no"),
        ("T-12", ("Next Insp", "GT", "03/04/2099"), None),
        ("T-11", ("Kit", "HAS", "depth stops"), "yes"),
        ("T-11", ("Kit", "LACKS", "spanner"), "yes"),
        ("T-13", ("Kit", "HAS", "jumper leads"), None),
        ("T-11", ("Mfr", "HAS", "ferrum"), "no"),
        ("T-13", ("Power", "HAS", "fuel"), None),
        ("T-11", ("repairs > Fault", "HAS", "switch"), "yes"),
    ],
)
def test_a_test_is_yes_no_or_unsettled(workshop, thing, condition, answer):
    assert outcome(workshop, "TEST", condition[0], thing, condition).answer == answer


@pytest.mark.parametrize(
    ("snack", "column", "value", "answer"),
    [
        ("Fudge", "Ingredients", "milk", "yes"),
        ("Fudge", "Ingredients", "nuts", "yes"),
        ("Fudge", "Ingredients", "egg", "no"),
        ("Fudge", "Allergens", "peanuts", None),
        ("Fudge", "Allergens", "dairy", "yes"),
        ("Oat Bite", "Ingredients", "milk", None),
        ("Oat Bite", "Ingredients", "gluten", None),
        ("Oat Bite", "Ingredients", "dates", "yes"),
        ("Sesame Bar", "Ingredients", "garlic", None),
        ("Sesame Bar", "Ingredients", "vegan", None),
        ("Fruit Chew", "Allergens", "soya", "no"),
    ],
)
def test_an_allergen_is_absent_only_where_a_declaration_leaves_it_out(snacks, snack, column, value, answer):
    found = outcome(snacks, "TEST", column, snack, (column, "HAS", value))
    assert found.answer == answer
    assert found.facts[0].relation == ("Allergens" if answer == "no" else column)


def test_the_settling_cell_is_cited_first_and_then_the_way_to_it(workshop):
    facts = outcome(workshop, "CELL", "Shop > Town", "T-13").facts
    assert [(fact.relation, fact.tail, fact.origin) for fact in facts] == [
        ("Town", "Aldwick", "shops.csv:2"),
        ("Shop", "W1", "tools.csv:4"),
    ]


def test_a_sum_cites_every_cell_in_it(workshop):
    facts = outcome(workshop, "SUM", "repairs > Cost ($)", "T-11").facts
    assert [fact.origin for fact in facts] == ["repairs.csv:2", "repairs.csv:3", "repairs.csv:5"]


def test_an_empty_cell_is_declined_by_its_own_name(workshop):
    assert outcome(workshop, "CELL", "Wt (kg)", "T-14").reason == "The tables give no Wt (kg) for Nail Gun."


def test_an_ambiguous_date_is_shown_but_not_compared(write):
    catalogue = Knowledge.open([write("jars.csv", "Name,Use by\nPesto,03/04/2024\nJam,05/06/2024\n")]).catalogue
    assert outcome(catalogue, "CELL", "Use by", "Jam").answer == "05/06/2024"
    found = outcome(catalogue, "TEST", "Use by", "Jam", ("Use by", "PAST"))
    assert (found.answer, found.facts[0].tail) == (None, "05/06/2024")
    assert "day" in found.reason


def test_a_sum_does_not_skip_a_cell_that_it_cannot_read(write):
    rows = "".join(
        f"Crate {letter},{weight}\n" for letter, weight in zip("ABCDEFGHIJKL", [*range(1, 12), "heavy"], strict=True)
    )
    found = outcome(Knowledge.open([write("crates.csv", "Name,Weight (kg)\n" + rows)]).catalogue, "SUM", "Weight (kg)")
    assert found.answer is None
    assert "heavy" in found.reason


def test_a_count_covers_more_rows_than_it_cites(write):
    rows = "".join(f"Bolt {number},{'steel' if number % 3 else 'brass'}\n" for number in range(300))
    catalogue = Knowledge.open([write("bolts.csv", "Name,Metal\n" + rows)]).catalogue
    found = outcome(catalogue, "COUNT", "bolts", None, ("Metal", "HAS", "steel"))
    assert (found.answer, sum(fact.relation == "Metal" for fact in found.facts)) == ("200", MOST_ROWS)


def test_numbered_dated_rows_are_entries_about_a_wider_table_whatever_their_headers(write):
    kites = "Kite No,Kite,Colour,Span (cm),Maker,Shelf\n" + "".join(
        f"K-{n},{name},red,90,Gale,top\n" for n, name in enumerate(["Delta", "Box", "Diamond"], 101)
    )
    chits = "Chit,Kite No,Flyer,Out\nC-51,K-101,Ana,2024-03-09\nC-52,K-102,Ben,2024-04-20\nC-53,K-101,Cai,2024-05-18\n"
    catalogue = Knowledge.open([write("kites.csv", kites), write("chits.csv", chits)]).catalogue
    assert [table.title for table in catalogue.thing_tables] == ["kites"]
    assert outcome(catalogue, "LATEST", "chits > Flyer", "Delta").answer == "Cai"
