import shutil

import pytest
from click.testing import CliRunner
from PIL import ImageOps

from kvqa.cli.knowledge import knowledge
from kvqa.graphs.scene import SceneGraph
from kvqa.home import DATA
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.graph import Graph
from kvqa.models import images
from kvqa.perception.photos import load_photo
from kvqa.recognition import recogniser as recognition
from kvqa.recognition.recogniser import NOTHING, Recogniser

SAMPLES = DATA / "samples"
CAT, COFFEE, ROCKET = (load_photo(SAMPLES / f"{name}.jpg") for name in ("cat", "coffee", "rocket"))
TABLEWARE = SceneGraph("A cup on a saucer, with a spoon.", ("cup", "saucer", "spoon"))
BLANK = SceneGraph()


def priced(*names):
    return Graph.from_facts([(name, "price", "3") for name in names], "prices.csv")


def first(tables, photo, scene=BLANK, question="", with_photos=True):
    return Recogniser(tables, with_photos).recognise(photo, scene, question)[0]


@pytest.fixture
def table(tmp_path):
    """Opens a table that lies beside other views of the sample photos."""
    for name, photo in {"a": CAT, "b": COFFEE, "c": ROCKET}.items():
        ImageOps.mirror(ImageOps.crop(photo.image, 30)).save(tmp_path / f"{name}.jpg")

    def write(text):
        (tmp_path / "table.csv").write_text(text)
        return Knowledge.open([tmp_path / "table.csv"]).tables

    return write


@pytest.fixture
def embedded(monkeypatch):
    """The texts and images that reach a model from here on."""
    calls = []
    for name in ("embed_name", "embed_meaning", "embed_look"):
        embed = getattr(images, name)
        monkeypatch.setattr(images, name, lambda what, embed=embed: calls.append(what) or embed(what))
    return calls


def test_an_entity_is_recognised_by_a_name_that_the_scene_never_says():
    tables = priced("Falcon 9", "Eiffel Tower", "Espresso")
    assert [first(tables, photo).name for photo in (ROCKET, COFFEE, CAT)] == ["Falcon 9", "Espresso", NOTHING]


def test_a_proper_name_is_recognised_by_its_kind():
    tables = Graph.from_facts([("Brigadier", "age", "3"), ("Brigadier", "species", "cat")], "pets.csv")
    assert first(tables, CAT).name == "Brigadier"
    assert first(tables, ROCKET) == (NOTHING, pytest.approx(1, abs=0.1))


def test_a_dog_is_not_taken_for_the_cat_in_the_photo():
    tables = Graph.from_facts([("Rex", "species", "dog")], "pets.csv")
    assert first(tables, CAT, SceneGraph(entities=("cat",))).name == NOTHING


def test_an_alias_is_recognised(table):
    assert first(table("name,alias,price\nK-17,space rocket,3\nK-18,armchair,4\n"), ROCKET).name == "K-17"


def test_stock_numbers_are_recognised_by_their_photos(table):
    tables = table("name,price,photo\nNo. 1,3,a.jpg\nNo. 2,4,b.jpg\n")
    assert [first(tables, photo).name for photo in (CAT, COFFEE, ROCKET)] == ["No. 1", "No. 2", NOTHING]


def test_an_entity_without_a_photo_can_beat_those_with_one(table):
    assert first(table("name,price,photo\nNo. 1,3,a.jpg\nFalcon 9,4,\n"), ROCKET).name == "Falcon 9"


def test_a_taught_photo_counts():
    taught = Graph(priced("No. 1", "No. 2").segments, {"No. 2": [SAMPLES / "cat.jpg"]})
    assert first(taught, CAT).name == "No. 2"


def test_by_name_alone_no_photo_is_opened(table, monkeypatch):
    tables = table("name,price,photo\nNo. 1,3,a.jpg\n")
    monkeypatch.setattr("kvqa.recognition.gallery.Embedder.reference", lambda *_: pytest.fail("a photo was opened"))
    assert first(tables, CAT, with_photos=False).name == NOTHING


def test_a_damaged_reference_photo_is_named_and_skipped(table, tmp_path, capsys):
    (tmp_path / "b.jpg").write_text("not a photo")
    assert first(table("name,price,photo\nNo. 1,3,a.jpg\nNo. 2,4,b.jpg\n"), CAT).name == "No. 1"
    assert "b.jpg: not an image" in capsys.readouterr().err


def test_a_replaced_reference_photo_is_noticed(table, tmp_path):
    tables = table("name,price,photo\nNo. 1,3,a.jpg\n")
    assert first(tables, ROCKET).name == NOTHING
    shutil.copy(tmp_path / "c.jpg", tmp_path / "a.jpg")
    assert first(tables, ROCKET).name == "No. 1"


@pytest.mark.parametrize("photo", [COFFEE, None])
def test_a_small_thing_that_the_scene_names_is_recognised_surely(photo):
    assert first(priced("Spoons"), photo, TABLEWARE) == ("Spoons", pytest.approx(1, abs=0.1))


@pytest.mark.parametrize("name", ["cup", "spoon", "saucer"])
def test_the_question_picks_among_the_things_in_the_photo(name):
    found = first(priced("cup", "spoon", "saucer"), COFFEE, TABLEWARE, f"What does this {name} cost?")
    assert found == (name, pytest.approx(1, abs=0.05))


def test_a_recorded_scene_that_names_nothing_listed_shows_nothing(embedded):
    assert first(priced("rocket"), None, TABLEWARE).name == NOTHING
    assert embedded == []


def test_lookalikes_are_ranked_alternatives():
    tables = priced("tabby", "kitten", "cat", "tomcat", "house cat", "pet cat", "rocket")
    found = Recogniser(tables).recognise(CAT, BLANK, "")
    chances = [sighting.probability for sighting in found]
    assert len({sighting.name for sighting in found} - {NOTHING, "rocket"}) == 4
    assert chances == sorted(chances, reverse=True)
    assert 0.5 < sum(chances) < 1


def test_an_empty_graph_lists_nothing():
    assert Recogniser(Graph()).recognise(CAT, BLANK, "") == ((NOTHING, 1.0),)


def test_an_edit_embeds_only_what_changed_and_the_cache_changes_no_result(home, table, embedded):
    cold = first(table("name,price,photo\nNo. 1,3,a.jpg\n"), CAT)
    assert len(embedded) == 5
    embedded.clear()
    assert first(table("name,price,photo\nNo. 1,4,a.jpg\n"), CAT, question="And now?") == cold
    first(table("name,price,photo\nNo. 1,4,a.jpg\nNo. 2,5,\n"), CAT)
    assert embedded == ["No. 2"]


def test_a_large_table_is_shortlisted_until_it_is_indexed(home, table, tmp_path, embedded, monkeypatch):
    monkeypatch.setattr(recognition, "SMALL", 2)
    tables = table("name,price,photo\nFalcon 9,3,\nEspresso cup,4,\nArmchair,5,\nNo. 1,6,a.jpg\n")
    assert first(tables, COFFEE, TABLEWARE).name == "Espresso cup"
    assert first(tables, CAT).name == "No. 1"
    assert first(tables, ROCKET).name == NOTHING
    assert "Armchair" not in embedded

    assert CliRunner().invoke(knowledge, ["index", str(tmp_path / "table.csv")]).stdout == "Indexed 4 entities\n"
    shutil.rmtree(home / "cache" / "recognition")
    embedded.clear()
    assert first(tables, ROCKET).name == "Falcon 9"
    assert not [what for what in embedded if isinstance(what, str)]
