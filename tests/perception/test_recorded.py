import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kvqa.errors import InputError
from kvqa.graphs.scene import SPATIAL_RELATIONS, SceneGraph
from kvqa.perception.recorded import Box, Detection, Recording, image_key, read_scenes, scene_graph


def write(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_every_name_of_a_coco_photo_has_one_key():
    names = ["COCO_val2014_000000000042.jpg", "000000000042.jpg", "train2017/000000000042.jpg", "42", 42]
    assert {image_key(name) for name in names} == {"000000000042"}


@pytest.mark.parametrize("name", ["ILSVRC2012_test_00000042.JPEG", "photos/0042.jpg", "a/202401011200.jpg"])
def test_other_names_are_their_own_key(name):
    assert image_key(name) == name


def test_without_boxes_the_captions_give_triples_and_the_scene_includes_the_rest(tmp_path):
    objects = [{"name": name} for name in ("Tower", "mosque/outdoor", "tower", "##ke t - shirt", "boy man", "##ry")]
    path = write(tmp_path / "s.jsonl", {"image": "a.jpg", "captions": ["a dome", "blue sky."], "objects": objects})
    entities = ("tower", "mosque", "t-shirt", "boy man")
    triples = ("sky", "has_color", "blue"), *(("scene", "includes", name) for name in (*entities, "dome"))
    expected = SceneGraph("a dome. blue sky.", (*entities, "dome", "sky"), triples)
    assert read_scenes(path) == {"a.jpg": expected}


def test_boxes_give_spatial_relations_and_scores_give_the_order():
    scene = scene_graph(
        Recording(
            "a.jpg",
            (
                Detection("garden"),
                Detection("room", 0.3, Box(0, 0, 100, 100)),
                Detection("sofa", 0.9, Box(10, 40, 50, 70)),
                Detection("cushion", 0.5, Box(12, 42, 20, 50)),
                Detection("dog", 0.8, Box(35, 55, 55, 80)),
                Detection("lamp", 0.4, Box(60, 50, 70, 75)),
            ),
        )
    )
    assert scene.entities == ("sofa", "dog", "cushion", "lamp", "room", "garden")
    assert set(scene.triples) == {
        *((name, "at_location", "room") for name in ("sofa", "dog", "lamp")),
        ("sofa", "includes", "cushion"),
        ("dog", "in_front_of", "sofa"),
        ("dog", "next_to", "lamp"),
        ("dog", "next_to", "cushion"),
        ("scene", "includes", "garden"),
    }


boxes = st.builds(Box, *[st.integers(0, 20)] * 4)
detections = st.builds(Detection, st.sampled_from("abcdef"), st.none() | st.floats(0, 1), st.none() | boxes)


@given(st.lists(detections, max_size=12))
def test_every_object_is_in_a_small_graph_without_loops(objects):
    scene = scene_graph(Recording("a.jpg", tuple(objects)))
    assert sorted(scene.entities) == sorted({found.name for found in objects})
    assert {name for head, _, tail in scene.triples for name in (head, tail)} - {"scene"} == set(scene.entities)
    assert len(set(scene.triples)) == len(scene.triples) <= 2 * len(scene.entities)
    assert all(head != tail and relation in SPATIAL_RELATIONS for head, relation, tail in scene.triples)


def test_files_are_merged_and_may_be_gzipped(tmp_path):
    plain = write(tmp_path / "a.jsonl", {"image": "COCO_val2014_000000000007.jpg", "objects": [{"name": "cat"}]})
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(b'{"image": 8, "objects": [{"name": "dog"}]}\r\n\r\n'))
    scenes = read_scenes(plain, tmp_path / "b.jsonl.gz")
    assert [scenes[name].entities for name in ("7", "000000000008.jpg")] == [("cat",), ("dog",)]
    assert "9" not in scenes


@pytest.mark.parametrize(
    "line, cause",
    [
        ('{"image": "b.jpg", "objects": [{"score": 1}]}', "objects, record 1, name: field required"),
        ('{"image": "b.jpg", "objects": [{"name": "x", "box": [1, 2]}]}', "objects, record 1, box"),
        ('{"image": "a.jpg", "objects": []}', "a.jpg is already in row 1"),
        ('{"image": ', "not valid JSON"),
    ],
)
def test_a_bad_record_is_named(tmp_path, line, cause):
    (tmp_path / "s.jsonl").write_text('{"image": "a.jpg", "objects": []}\n' + line)
    with pytest.raises(InputError, match=f"s.jsonl: row 2: {cause}"):
        read_scenes(tmp_path / "s.jsonl")
