import gzip
import json

import pytest

from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge
from kvqa.text.slurs import is_slur

DUMP = [
    ("IsA", "/c/en/ice_cream/n/wn/food", "/c/en/dessert", 1.0),
    ("IsA", "/c/en/ice_cream", "/c/en/dessert/n", 2.5),
    ("Synonym", "/c/en/run/n", "/c/en/run/v", 1.0),
    ("dbpedia/genre", "/c/en/1,000", "/c/en/null", 0.5),
    ("Synonym", "/c/fr/glace", "/c/en/ice_cream", 1.0),
    ("ExternalURL", "/c/en/ice_cream", "http://example.org/ice", 1.0),
    ("RelatedTo", "/c/en/wetbacks", "/c/en/river", 1.0),
]


def dump():
    lines = (f'/a/[/r/{r}/,{h}/,{t}/]\t/r/{r}\t{h}\t{t}\t{{"text": "\\"", "weight": {w}}}\n' for r, h, t, w in DUMP)
    return gzip.compress("".join(lines).encode())


def test_the_dump_gives_clean_english_facts(write, triples):
    graph = Knowledge.open([write("dump.csv.gz", dump())]).commonsense
    assert triples(graph) == {
        ("ice cream", "IsA", "dessert"): "conceptnet",
        ("1,000", "dbpedia/genre", "null"): "conceptnet",
    }
    assert graph.around(graph.find(["dessert"]), 9).weight.tolist() == [2.5]


def test_a_dump_that_is_cut_short_is_refused(write):
    with pytest.raises(InputError, match="dump.csv.gz: .*cut short"):
        Knowledge.open([write("dump.csv.gz", dump()[:-20])])


def test_only_a_large_table_in_conceptnets_relations_is_cleaned(write):
    def opened(count):
        rows = "".join(f"thing_{number}\tIsA\tcoon\n" for number in range(count))
        return Knowledge.open([write("t.tsv", f"head\trelation\ttail\n{rows}big_cat\tIsA\tcat\n")])

    large, small = opened(1000), opened(10)
    assert not large.catalogue and large.commonsense.fact_count == 1 and large.commonsense.find(["big cat"]).all()
    assert not small.commonsense and len(small.catalogue.tables[0].columns[1].rows_with("coon")) == 10


def test_every_fvqa_fact_can_be_cited(write):
    facts = {
        "kb/1": ("A cat", "IsA", "the pet"),
        "kb/2": ("cat", "/r/IsA", "pet"),
        "kb/3": ("cat", "RelatedTo", "a cat"),
    }
    content = {id_: dict(zip(("e1_label", "r", "e2_label"), fact, strict=True)) for id_, fact in facts.items()}
    graph = Knowledge.open([write("facts.json", json.dumps(content, indent=1))]).commonsense
    found = graph.facts(graph.between(graph.find(["cat", "pet"])).ref)
    assert [(fact.head, fact.relation, fact.origin) for fact in found] == [
        ("cat", "IsA", "facts.json:kb/1"),
        ("cat", "IsA", "facts.json:kb/2"),
        ("cat", "RelatedTo", "facts.json:kb/3"),
    ]


def test_an_fvqa_fact_is_found_by_its_label_and_shown_in_its_sentences_words(write):
    fact = {"e1_label": "lipstick", "r": "UsedFor", "e2_label": "color lip"}
    fact["surface"] = "For [[coloring the lips]] you use [[a lipstick]]"
    graph = Knowledge.open([write("facts.json", json.dumps({"kb/1": fact}))]).commonsense
    (found,) = graph.facts(graph.around(graph.find(["color lip"]), 9).ref)
    assert (found.head, found.tail) == ("lipstick", "coloring the lips")


@pytest.mark.parametrize("text", ["Wetbacks", "a coon", "dirty_wetback", "White-Trash party"])
def test_slurs_are_found_in_any_spelling(text):
    assert is_slur(text)


@pytest.mark.parametrize(
    "text", ["Niger", "Maine Coon", "raccoon", "homo sapiens", "spice", "doo wop", "Scunthorpe", "fire retardant", ""]
)
def test_innocent_words_are_kept(text):
    assert not is_slur(text)


def test_conceptnets_own_sample_is_read(data):
    graph = Knowledge.open([data / "conceptnet" / "assertions-sample.csv"]).commonsense
    assert 80 <= graph.fact_count <= 96 and graph.degrees(graph.find(["test"]))[0] > 50
