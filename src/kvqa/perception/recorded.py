"""Recorded detector output as scene graphs, to stand in for photos."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from kvqa.errors import InputError
from kvqa.graphs.scene import SceneGraph, Triple
from kvqa.perception.captions import read_caption
from kvqa.tabular.json_records import json_records
from kvqa.validation import validate

_COCO_NAME = re.compile(r"(?:.*[/\\])?(?:COCO_[a-z]+\d{4}_)?(0{6}\d{6})(?:\.jpe?g)?|(\d{1,12})", re.I | re.A)

_INSIDE = 0.85
"""The share of a box that must lie in a larger one for it to count as inside."""
_SETTING = 0.6
"""A container that fills this share of the frame is a place rather than a thing."""
_OVERLAPPING = 0.25
"""The share of the smaller box that two must have in common for one to be in front."""


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def area(self) -> float:
        return max(0.0, self.right - self.left) * max(0.0, self.bottom - self.top)

    def _shared_sides(self, other: "Box") -> tuple[float, float]:
        """Width and height of the intersection; negative across a gap."""
        width = min(self.right, other.right) - max(self.left, other.left)
        return width, min(self.bottom, other.bottom) - max(self.top, other.top)

    def share_in(self, other: "Box") -> float:
        return math.prod(max(0.0, side) for side in self._shared_sides(other)) / self.area

    def gap(self, other: "Box") -> float:
        return math.hypot(*(min(0.0, side) for side in self._shared_sides(other)))


@dataclass(frozen=True, slots=True)
class Detection:
    name: str
    score: float | None = None
    box: Box | None = None


@dataclass(frozen=True, slots=True)
class Recording:
    image: str | int
    objects: tuple[Detection, ...]
    captions: tuple[str, ...] = ()


class _Scenes(Mapping[str, SceneGraph]):
    def __init__(self, recordings: dict[str, Recording]) -> None:
        self._recordings = recordings

    def __getitem__(self, image: str) -> SceneGraph:
        return scene_graph(self._recordings[image_key(image)])

    def __contains__(self, image: object) -> bool:
        return image_key(str(image)) in self._recordings

    def __iter__(self) -> Iterator[str]:
        return iter(self._recordings)

    def __len__(self) -> int:
        return len(self._recordings)


def image_key(name: str | int) -> str:
    """One key, the 12-digit id, for a COCO photo's 2014 name, 2017 name and bare id. Other names are their own key."""
    match = _COCO_NAME.fullmatch(str(name))
    return (match[1] or match[2]).zfill(12) if match else str(name)


def read_scenes(*paths: str | os.PathLike) -> Mapping[str, SceneGraph]:
    """The scenes of JSON Lines files, gzipped or not, by `image_key`. Of two files with one photo, the first wins."""
    recordings: dict[str, Recording] = {}
    for path in map(Path, paths):
        lines: dict[str, int] = {}
        for number, record in json_records(path):
            recording = validate(record, Recording, f"{path}: row {number}")
            key = image_key(recording.image)
            if lines.setdefault(key, number) != number:
                raise InputError(f"{path}: row {number}: {recording.image} is already in row {lines[key]}")
            recordings.setdefault(key, recording)
        if not lines:
            raise InputError(f"{path}: holds no scenes")
    return _Scenes(recordings)


def scene_graph(recording: Recording) -> SceneGraph:
    """Relations from the boxes and the captions; the scene `includes` each object that they say nothing about."""
    boxes: dict[str, Box] = {}
    entities: dict[str, None] = {}
    for detection in sorted(recording.objects, key=lambda found: math.inf if found.score is None else -found.score):
        if name := _clean(detection.name):
            entities[name] = None
            if detection.box and detection.box.area > 0:
                boxes.setdefault(name, detection.box)
    sentences = dict.fromkeys(filter(None, (caption.strip().rstrip(".") for caption in recording.captions)))
    caption = " ".join(f"{sentence}." for sentence in sentences)
    stated = read_caption(caption)
    entities.update(dict.fromkeys(stated.entities))
    triples = list(dict.fromkeys([*_spatial_triples(boxes), *stated.triples]))
    placed = {name for head, _, tail in triples for name in (head, tail)}
    triples += [Triple("scene", "includes", name) for name in entities if name not in placed]
    return SceneGraph(caption, tuple(entities), tuple(triples))


def _clean(label: str) -> str:
    """Drop a place label's qualifier ("mosque/outdoor") and what a tokeniser left behind ("##ke", "t - shirt")."""
    words = re.sub(r"[_,]", " ", label.partition("/")[0].replace(" - ", "-")).lower().split()
    return " ".join(word for word in words if not word.startswith("##"))


def _spatial_triples(boxes: dict[str, Box]) -> Iterator[Triple]:
    """For each object, the smallest one that it lies in, and the nearest one that it neither lies in nor holds."""
    if not boxes:
        return
    frame = max(box.right for box in boxes.values()) * max(box.bottom for box in boxes.values())
    for name, box in boxes.items():
        others = {other: around for other, around in boxes.items() if other != name}
        containers = [other for other, around in others.items() if _lies_in(box, around)]
        if containers:
            container = min(containers, key=lambda other: others[other].area)
            if others[container].area >= _SETTING * frame:
                yield Triple(name, "at_location", container)
            else:
                yield Triple(container, "includes", name)
        apart = [other for other, near in others.items() if max(box.share_in(near), near.share_in(box)) < _INSIDE]
        if apart:
            nearest = min(apart, key=lambda other: (box.gap(others[other]), -box.share_in(others[other])))
            yield from _side_by_side(name, nearest, boxes)


def _lies_in(box: Box, around: Box) -> bool:
    return box.share_in(around) >= _INSIDE > around.share_in(box)


def _side_by_side(one: str, other: str, boxes: dict[str, Box]) -> Iterator[Triple]:
    # What reaches lower in the frame stands nearer to the camera.
    near, far = sorted((one, other), key=lambda name: (-boxes[name].bottom, name))
    small, large = sorted((boxes[near], boxes[far]), key=lambda box: box.area)
    if small.share_in(large) >= _OVERLAPPING:
        yield Triple(near, "in_front_of", far)
    elif small.gap(large) <= math.sqrt(large.area):
        yield Triple(near, "next_to", far)
