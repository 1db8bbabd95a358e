import pytest

from kvqa.knowledge.graph.statements import Statements
from kvqa.knowledge.records.inference.pivot import suits_records


def test_each_value_keeps_its_own_origin(table_of):
    table = table_of(
        "head,relation,tail\nKite,colour,red\nDrum,colour,blue\nkite,size,3\nKite,Colour,green\nHoop,size,\n"
    )
    assert [table.name(row) for row in range(len(table))] == ["Kite", "Drum", "Hoop"]
    assert [(fact.tail, fact.origin) for fact in table.facts(0, 1)] == [
        ("red", "table.csv:2"),
        ("green", "table.csv:5"),
    ]
    assert (table.columns[1].text(0), table.fact(0, 2).origin) == ("red; green", "table.csv:4")
    rows, texts, cited = table.written(1)
    assert (rows.tolist(), texts.to_pylist(), cited.tolist()) == ([0, 0, 1], ["red", "green", "blue"], [2, 5, 3])


def test_things_of_another_kind_that_are_referred_to_get_their_own_table(catalogue_of):
    catalogue = catalogue_of(facts="head,relation,tail\nKite,maker,Acme\nAcme,city,Leeds\nDrum,size,3\n")
    [things], [join] = catalogue.thing_tables, catalogue.joins
    assert len(things) == 2 and join.target.name(join.forward(0)[0]) == "Acme"


def test_a_relation_may_name_things_that_the_heads_only_number(catalogue_of):
    catalogue = catalogue_of(facts="s,p,o\np1,name,Fern Lamp\np1,price,48\np2,name,Stool\np3,price,5\n")
    assert [record.name for record in catalogue.named("p3")] == ["p3"]
    assert [record.name for record in catalogue.named("p1")] == ["Fern Lamp"]


@pytest.mark.parametrize(
    ("triple", "suits"),
    [
        (lambda n: (f"thing {n // 6}", f"attribute {n % 6}", str(n)), True),
        (lambda n: (f"thing {n}", f"relation {n % 100}", str(n)), False),
        (lambda n: (f"thing {n // 6}", "knows", f"thing {n * 7 % 2000}"), False),
    ],
    ids=["attributes", "sparse", "network"],
)
def test_only_a_large_sparse_graph_or_network_stays_a_graph(triple, suits):
    assert suits_records(Statements.from_triples("t", [triple(n) for n in range(12_000)])) == suits
    assert suits_records(Statements.from_triples("t", [triple(n) for n in range(600)]))
