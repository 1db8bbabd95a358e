import pytest

from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge, Upload
from kvqa.text.slurs import is_slur

TABLE = "Name,Colour,Photo\nKite,red,kite.jpg\n"


def test_the_starter_holds_everyday_facts_and_no_slurs():
    knowledge = Knowledge.open(["starter"])
    graph = knowledge.commonsense
    assert not knowledge.catalogue and graph.fact_count >= 150_000
    facts = graph.facts(graph.around(graph.find(["knife", "banana", "penguin"]), 500, "out").ref)
    known = {(fact.head, fact.relation, fact.tail) for fact in facts}
    assert {("knife", "UsedFor", "cut"), ("banana", "IsA", "fruit"), ("penguin", "NotCapableOf", "fly")} <= known
    assert {fact.origin for fact in facts} == {"starter"}
    assert not any(map(is_slur, graph.segments[0].texts.to_pylist()))


@pytest.mark.parametrize("in_store", [False, True])
def test_the_fingerprint_follows_cells_and_the_content_of_photos(home, write, add, in_store):
    def fingerprint(table, photo):
        write("kite.jpg", photo)
        add(path := write("t.csv", table))
        return Knowledge.open(["shop" if in_store else path]).fingerprint

    first = fingerprint(TABLE, "one")
    assert fingerprint(TABLE, "two") != first != fingerprint(TABLE.replace("red", "tan"), "one")
    assert fingerprint(TABLE, "one") == first


def test_a_file_that_comes_twice_counts_once(home, write, add, tmp_path):
    add(path := write("t.csv", TABLE))
    assert len(Knowledge.open(["shop", path, str(path), tmp_path]).catalogue.tables) == 1


def test_an_upload_leaves_no_copy_and_names_no_photo(home, write, photos_of, cases):
    write("kite.jpg", "private")
    assert photos_of("Kite", Upload(write("t.csv", TABLE))) == []
    assert Knowledge.open([Upload(cases / "layouts" / "embedded.xlsx")]).sources[0].contents.photos() == []
    assert not (home / "cache").exists()


@pytest.mark.parametrize("source", ["shop", ""])
def test_an_unknown_source_is_refused_with_the_known_ones(home, source):
    with pytest.raises(InputError, match=f"{source}: no such file or knowledge store.*starter"):
        Knowledge.open([source])
