import shutil

import numpy as np
import pytest
import zxingcpp
from PIL import Image, ImageDraw, ImageFont

from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import SceneGraph
from kvqa.home import DATA
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.records import Catalogue
from kvqa.models import images
from kvqa.perception.photos import load_photo
from kvqa.recognition import candidates
from kvqa.recognition.recogniser import Recogniser

SAMPLES = DATA / "samples"
CAT, COFFEE, ROCKET = (load_photo(SAMPLES / f"{name}.jpg") for name in ("cat", "coffee", "rocket"))
TABLEWARE = SceneGraph("A cup on a saucer, with a spoon.", ("cup", "saucer", "spoon"))
CUPS = "tag,kind,owner\nCP-0041,cup,Ann\nCP-0042,cup,Omar\nCP-0043,cup,Priya\n"
NUMBERED = "name,price,photo\nNo. 1,3,cat.jpg\nNo. 2,4,coffee.jpg\n"


def priced(*names):
    return "name,price\n" + "".join(f"{name},3\n" for name in names)


def named(subject):
    """The name that is likely enough to answer for."""
    assert sum(each.probability for each in subject.sightings) + subject.unlisted == pytest.approx(1)
    return next((each.record.name for each in subject.sightings if each.probability >= 0.75), None)


def seen(catalogue, photo, pointer=""):
    return named(Recogniser(catalogue).recognise(photo, pointer))


def tagged(*tags):
    image = COFFEE.image.resize((600, 400))
    for place, tag in enumerate(tags):
        ImageDraw.Draw(image).rectangle((20 + 400 * place, 340, 170 + 400 * place, 385), "white")
        ImageDraw.Draw(image).text((30 + 400 * place, 345), tag, "black", ImageFont.load_default(30))
    return load_photo(image)


@pytest.fixture
def embedded(monkeypatch):
    """The texts and images that reach an embedding model from here on."""
    calls = []
    for name in ("siglip_text", "siglip_image", "dino_image"):
        embed = getattr(images, name)
        monkeypatch.setattr(images, name, lambda what, embed=embed: calls.append(what) or embed(what))
    return calls


def test_a_barcode_settles_it_without_an_embedding(catalogue, embedded):
    bars = zxingcpp.write_barcode_to_image(zxingcpp.create_barcode("036602301467", zxingcpp.UPCA), scale=3)
    stock = catalogue("name,code\nTea,4006381333931\nDrops,036602301467\n")
    subject = Recogniser(stock).recognise(load_photo(Image.fromarray(np.array(bars))))
    assert named(subject) == "Drops"
    assert subject.sightings[0].evidence == Fact("barcode 036602301467", "=", "code", "scene", "table.csv:3")
    assert embedded == []


def test_identical_things_tie_until_a_tag_is_read(catalogue):
    recogniser = Recogniser(catalogue(CUPS))
    first, second, third = (each.probability for each in recogniser.recognise(COFFEE).sightings)
    assert [second, third] == pytest.approx([first, first], abs=1e-4) and first > 0.2
    assert recogniser.recognise(tagged("CP-0042")).sightings[0].record.row == 1
    assert named(recogniser.recognise(tagged("CP-0042")))


def test_a_tag_that_no_row_has_is_not_listed_however_alike_the_thing(catalogue):
    subject = Recogniser(catalogue(CUPS.replace("2,cup", "2,drill").replace("3,cup", "3,saw"))).recognise(
        tagged("CP-0099")
    )
    assert subject.unlisted > 0.95
    assert "CP-0099" in subject.reason


def test_tagged_things_are_told_apart_by_position(catalogue):
    recogniser, photo = Recogniser(catalogue(CUPS)), tagged("CP-0043", "CP-0041")
    assert [each.sightings[0].record.row for each in recogniser.recognise_several(photo)] == [2, 0]
    assert recogniser.recognise(photo, "the one on the right").sightings[0].record.row == 0
    assert recogniser.recognise(photo, "the third from the left").unlisted == 1


def test_things_side_by_side_are_each_recognised(catalogue):
    both = Image.new("RGB", (800, 300))
    both.paste(ROCKET.image.resize((400, 300)))
    both.paste(CAT.image.resize((400, 300)), (400, 0))
    recogniser = Recogniser(catalogue(priced("Cat", "Rocket", "Espresso")))
    assert list(map(named, recogniser.recognise_several(load_photo(both)))) == ["Rocket", "Cat"]
    assert named(recogniser.recognise(load_photo(both), "the one on the left")) == "Rocket"


def test_a_thing_is_recognised_by_its_name(catalogue):
    listed = catalogue(priced("Falcon 9", "Eiffel Tower", "Espresso"))
    assert [seen(listed, photo) for photo in (ROCKET, COFFEE, CAT)] == ["Falcon 9", "Espresso", None]


def test_a_proper_name_is_recognised_by_its_kind(catalogue):
    assert seen(catalogue("name,species\nBiscuit,cat\nRex,dog\n"), CAT) == "Biscuit"


def test_another_kind_of_the_same_family_is_not_listed(catalogue):
    subject = Recogniser(catalogue(priced("Lynx", "Beagle", "Rabbit"))).recognise(CAT)
    assert subject.unlisted > 0.75


def test_an_alias_is_recognised(catalogue):
    assert seen(catalogue("name,alias,price\nK-17,espresso cup,3\nK-18,armchair,4\n"), COFFEE) == "K-17"


def test_the_only_thing_of_its_kind_is_known_by_that_kind(catalogue):
    things = catalogue("name,kind\nBiscuit,tabby cat\nPathfinder,rocket\n")
    assert [seen(things, photo) for photo in (CAT, ROCKET, COFFEE)] == ["Biscuit", "Pathfinder", None]


def test_a_row_of_a_joined_table_is_never_the_thing(catalogue):
    toys = "name,supplier\nKite,S1\nDrum,S2\nBall,S1\n"
    assert seen(catalogue(toys, suppliers="supplier,name\nS1,Cat\nS2,Rocket\n"), CAT) is None


def test_stock_numbers_are_recognised_by_their_photos(catalogue):
    recogniser = Recogniser(catalogue(NUMBERED))
    assert [named(recogniser.recognise(photo)) for photo in (CAT, COFFEE, ROCKET)] == ["No. 1", "No. 2", None]
    assert recogniser.recognise(CAT).sightings[0].evidence.relation.startswith("matches at")


def test_a_thing_without_a_photo_can_beat_those_with_one(catalogue):
    assert seen(catalogue(NUMBERED + "Falcon 9,5,\n"), ROCKET) == "Falcon 9"


def test_a_taught_photo_counts(catalogue):
    assert seen(Catalogue(catalogue(priced("No. 1", "No. 2")).tables, {"No. 2": [SAMPLES / "cat.jpg"]}), CAT) == "No. 2"


def test_a_damaged_reference_photo_is_named_and_skipped(catalogue, tmp_path, caplog):
    (tmp_path / "coffee.jpg").write_text("not a photo")
    assert seen(catalogue(NUMBERED), CAT) == "No. 1"
    assert "coffee.jpg: not an image" in caplog.text


def test_a_replaced_reference_photo_is_noticed(catalogue, tmp_path):
    listed = catalogue(NUMBERED)
    assert seen(listed, ROCKET) is None
    shutil.copy(tmp_path / "rocket.jpg", tmp_path / "cat.jpg")
    assert seen(listed, ROCKET) == "No. 1"


@pytest.mark.parametrize("photo", [COFFEE, TABLEWARE])
@pytest.mark.parametrize("name", ["cup", "spoon", "saucer"])
def test_the_question_picks_among_the_things_in_the_photo(catalogue, photo, name):
    assert seen(catalogue(priced("cup", "spoon", "saucer")), photo, f"this {name}") == name


def test_an_unlisted_thing_that_is_pointed_at_is_not_its_listed_neighbour(catalogue):
    listed = catalogue(priced("Espresso cup", "Kettle"))
    assert (seen(listed, COFFEE, "this thing"), seen(listed, COFFEE, "this spoon")) == ("Espresso cup", None)


def test_a_recorded_scene_is_read_by_its_words(catalogue, embedded):
    assert seen(catalogue(priced("Refrigerator", "Rocket")), SceneGraph(entities=("fridge",))) == "Refrigerator"
    assert seen(catalogue(priced("Refrigerator", "Rocket")), TABLEWARE) is None
    assert embedded == []


def test_an_empty_catalogue_lists_nothing():
    assert Recogniser(Catalogue()).recognise(CAT).unlisted == 1


def test_an_edit_embeds_only_what_changed(catalogue, embedded):
    before = Recogniser(catalogue(NUMBERED)).recognise(CAT).unlisted
    embedded.clear()
    assert Recogniser(catalogue(NUMBERED.replace(",3,", ",9,"))).recognise(CAT).unlisted == before
    seen(catalogue(NUMBERED + "Hammock,5,\n"), CAT)
    assert embedded == ["Hammock"]


def test_a_large_table_is_shortlisted_until_it_is_indexed(catalogue, embedded, monkeypatch):
    monkeypatch.setattr(candidates, "SMALL", 3)
    listed = catalogue("name,price,photo\nFalcon 9,3,\nEspresso cup,4,\nOttoman,5,\nNo. 1,6,cat.jpg\n")
    assert [seen(listed, photo) for photo in (COFFEE, CAT, ROCKET)] == ["Espresso cup", "No. 1", None]
    assert "Ottoman" not in embedded
    assert Recogniser(listed).index() == 4
    assert seen(listed, ROCKET) == "Falcon 9"


@pytest.mark.parametrize("table", ["assets.csv", "assets_tidy.csv"])
@pytest.mark.parametrize(
    ("photo", "row"),
    [
        ("hard-cases/photos/laptop_LT-0042.jpg", 10),
        ("hard-cases/photos/laptop_LT-0099.jpg", None),
        ("hard-cases/photos/hydrant_HY-119.jpg", 14),
        ("coco/000000303305.jpg", 2),
        ("coco/000000138979.jpg", 5),
        ("coco/000000009148.jpg", 7),
        ("coco/000000159791.jpg", 12),
        ("coco/000000434221.jpg", None),
    ],
)
def test_the_things_of_an_asset_register(data, table, photo, row):
    register = Knowledge.open([data / "hard-cases" / "tables" / table]).catalogue
    sightings = Recogniser(register).recognise(load_photo(data / photo)).sightings
    assert next((each.record.row for each in sightings if each.probability >= 0.75), None) == row


def test_one_of_two_packs_is_picked_by_place_or_by_its_words(data, catalogue):
    names = ("Tropicana Apple Juice", "Tropicana Juice Smooth", "Bravo Orange Juice", "Bravo Apple Juice")
    rows = "".join(f"{name},3,{data / 'grocery' / 'reference' / name.replace(' ', '-')}.jpg\n" for name in names)
    recogniser = Recogniser(catalogue("name,price,photo\n" + rows))
    photo = load_photo(data / "hard-cases" / "photos" / "two_juices.jpg")
    assert list(map(named, recogniser.recognise_several(photo))) == ["Tropicana Apple Juice", "Bravo Orange Juice"]
    for words in ("the one on the right", "the orange juice"):
        assert named(recogniser.recognise(photo, words)) == "Bravo Orange Juice"


def test_a_large_table_with_nothing_like_the_photo_lists_nothing(catalogue):
    subject = Recogniser(catalogue(priced(*(f"Qzx{number}" for number in range(400))))).recognise(CAT)
    assert (subject.sightings, subject.unlisted) == ((), 1)


def test_none_of_hundreds_of_identical_things_is_singled_out(catalogue):
    many = "tag,kind,owner\n" + "".join(f"CT-{number:04},cat,Owner {number // 50}\n" for number in range(400))
    assert Recogniser(catalogue(many)).recognise(CAT).unlisted == 1
