"""Which of the user's things a photo shows, if any: by its code, its picture and the words on it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.special import softmax

from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import SceneGraph
from kvqa.knowledge.records import Catalogue, Record
from kvqa.models.images import release_text_tower
from kvqa.perception.codes import read_barcodes
from kvqa.perception.embeddings import Embedder
from kvqa.perception.lines import Line
from kvqa.perception.photos import WORKING_SIDE, Box, Photo
from kvqa.perception.printed import read_lines
from kvqa.perception.visible import visibility
from kvqa.recognition import regions
from kvqa.recognition.calibration import shipped_weights
from kvqa.recognition.candidates import MOST_FOUND, SMALL, Candidates
from kvqa.recognition.code_odds import is_decisive, weigh_codes
from kvqa.recognition.features import CONFIRMED
from kvqa.recognition.identifiers import Code, has_codes, printed_codes, scanned_codes
from kvqa.recognition.labels import Label
from kvqa.recognition.pointers import NAMED, RELATED, Pointer, Position
from kvqa.recognition.subject import Sighting, Subject

_SETTLED = 0.95  # at this probability from the picture, the words on a label cannot change the outcome
_LIKELY = 0.5  # at this probability, a part of a photo is taken to hold a listed thing
_ANSWERED = 0.75  # below this, a question is declined, so a closer look for a code is worth its time
_CLOSER_SIDE = 4096  # that look searches a 12-megapixel photo at full resolution
_CLOSER_ZOOM = 1.5  # and enlarges a smaller one, whose plates it then outlines better
_VOUCHED = 3.0  # log odds for a thing that the question calls by its name, and against one that it calls otherwise
_PLAINLY_SEEN = 2.5  # standard deviations; "this kit" and "this model" stay below, and so rule nothing out
_NO_POINTER = Pointer(None, (), "")


class Recogniser:
    """Nothing is loaded or embedded until a photo needs it."""

    def __init__(self, catalogue: Catalogue, embedder: Embedder | None = None) -> None:
        self._catalogue, self._embedder = catalogue, embedder or Embedder()

    @cached_property
    def _candidates(self) -> Candidates:
        return Candidates(self._catalogue, self._embedder)

    def recognise(self, photo: Photo | SceneGraph, pointer: str = "") -> Subject:
        """`pointer` is the question's words for the thing: "this spoon", "the one on the right"."""
        if not self._candidates.count:
            return Subject(reason="the tables list no things")
        pointed = Pointer.read(pointer)
        if isinstance(photo, SceneGraph):
            return self._in_scene(photo, photo.entities, pointed)
        if not pointed.position:
            return self._as_described(photo, pointed)
        if box := self._region_at(photo, pointed.position):
            return self._in_photo(photo.crop(box), pointed)
        return Subject(reason=f"I cannot make out which thing is {pointer}")

    def recognise_several(self, photo: Photo | SceneGraph) -> list[Subject]:
        """The different things in a photo, from left to right or from top to bottom. There is at least one."""
        if isinstance(photo, SceneGraph):
            found = _different([self._in_scene(SceneGraph(), [entity], _NO_POINTER) for entity in photo.entities])
            return [subject for subject in found if _likely(subject)] or [self.recognise(photo)]
        for boxes in self._divisions(photo) if self._candidates.count else ():
            parts = _different([self.recognise(photo.crop(box)) for box in boxes])
            # An empty half is no thing, but a located thing is one even if it is not listed.
            if len(parts) > 1 and (all(map(_likely, parts)) or boxes not in map(regions.halves, (0, 1))):
                return parts
        return [self.recognise(photo)]

    def index(self) -> int:
        """Embed every thing, so that all are compared with each photo from now on. Returns how many there are.

        If it is stopped, or the tables change, the next run embeds only what is new.
        """
        self._candidates.index()
        return self._candidates.count

    def _lines(self, photo: Photo, side: int = WORKING_SIDE, zoom: float = 1) -> list[Line]:
        return read_lines(photo, side, zoom, self._embedder.cache)

    def _as_described(self, photo: Photo, pointer: Pointer) -> Subject:
        """If the most prominent thing does not fit the words, as in "the orange juice", another in the photo may."""

        def is_named(record: Record) -> bool:
            return pointer.log_odds(self._candidates.describe(record)) == NAMED

        whole = self._in_photo(photo, pointer)
        if not (pointer.words and _likely(whole)) or is_named(whole.sightings[0].record):
            return whole
        if not any(map(is_named, self._pointed_at(pointer))):
            return whole
        parts = (self._in_photo(photo.crop(box), pointer) for box in next(self._divisions(photo)))
        return next((part for part in parts if _likely(part) and is_named(part.sightings[0].record)), whole)

    def _pointed_at(self, pointer: Pointer) -> list[Record]:
        return self._candidates.search([" ".join(pointer.words)]) if pointer.words else []

    def _in_photo(self, photo: Photo, pointer: Pointer) -> Subject:
        """The cheapest evidence first, and no more than is needed."""
        codes = scanned_codes(read_barcodes(photo), self._catalogue)
        reads_codes = has_codes(self._catalogue) and not any(code.columns for code in codes if is_decisive(code))
        if reads_codes:
            codes += printed_codes(self._lines(photo), self._catalogue)
        if any(map(is_decisive, [code for code in codes if code.columns] or codes)):
            return self._with_codes(Subject(), codes, pointer)
        seen = self._by_appearance(photo, pointer)
        subject = self._with_codes(seen, codes, pointer)
        if reads_codes and _top(subject) < _ANSWERED:
            codes += printed_codes(self._lines(photo, _CLOSER_SIDE, _CLOSER_ZOOM), self._catalogue)
            subject = self._with_codes(seen, codes, pointer)
        return subject

    def _by_appearance(self, photo: Photo, pointer: Pointer) -> Subject:
        wanted = self._pointed_at(pointer)
        subject = self._weigh(photo, pointer, wanted, Label(()))
        if _top(subject) < _SETTLED and (label := Label(self._lines(photo))).words:
            subject = self._weigh(photo, pointer, wanted + self._candidates.named_in(label.words), label)
        if self._candidates.count <= SMALL:
            release_text_tower()  # All the names are embedded now, and a vision model may need the room.
        alike = sum(np.isclose(sighting.probability, _top(subject), rtol=0.01) for sighting in subject.sightings)
        if self._candidates.count > SMALL and alike >= MOST_FOUND:
            return Subject(reason="many of the listed things look like this one, and no code on it can be read")
        return subject

    def _weigh(self, photo: Photo, pointer: Pointer, wanted: Sequence[Record], label: Label) -> Subject:
        records, comparison = self._candidates.compare(photo, wanted)
        if not records:
            return Subject(reason=comparison.why_not(None))
        preferred = np.array([pointer.log_odds(each) for each in comparison.descriptions])
        is_seen = bool(pointer.noun) and visibility(self._embedder.siglip(photo), [pointer.noun])[0] > _PLAINLY_SEEN
        # A small thing, like a spoon beside a cup, hardly shows in the embedding. But "this dog" may be any dog.
        vouched = [
            (odds == NAMED and not each.photos) - bool(is_seen and pointer.rules_out(each))
            for odds, each in zip(preferred.tolist(), comparison.descriptions, strict=True)
        ]
        probabilities = shipped_weights().probabilities(
            comparison.features(label), preferred, _VOUCHED * np.array(vouched)
        )
        return Subject.of(
            (
                Sighting(record, probability, Fact("photo", *comparison.how(place, label), "scene", _origin(record)))
                for place, (record, probability) in enumerate(zip(records, probabilities.tolist(), strict=True))
            ),
            comparison.why_not(int(probabilities.argmax())),
        )

    def _with_codes(self, seen: Subject, codes: Sequence[Code], pointer: Pointer) -> Subject:
        coded = {record for code in codes for record in code.columns}
        # Describing a record loads the taxonomy, which one decisive code has no need of.
        if pointer.words and 1 < len(coded) <= SMALL:
            preferred = {record: pointer.log_odds(self._candidates.describe(record)) for record in coded}
        else:
            preferred = {}
        return weigh_codes(seen, codes, preferred, self._candidates.count)

    def _in_scene(self, scene: SceneGraph, entities: Sequence[str], pointer: Pointer) -> Subject:
        """With no pixels, each thing that the scene names points at records as a question's words would."""
        records = self._candidates.for_scene([*entities, *pointer.words])
        named = [Pointer.read(entity) for entity in entities]
        is_seen = any(each.noun == pointer.noun for each in named)
        odds: dict[Record, tuple[float, str]] = {}
        for record in records:
            description = self._candidates.describe(record)
            best = max(zip((each.log_odds(description) for each in named), entities, strict=True), default=(0.0, ""))
            if best[0] and not (is_seen and pointer.rules_out(description)):
                odds[record] = best[0] + pointer.log_odds(description), best[1]
        probabilities = softmax([*(each for each, _ in odds.values()), RELATED])
        sightings = (
            Sighting(record, probability, Fact(entity, "is listed as", record.name, "scene", _origin(record)))
            for (record, (_, entity)), probability in zip(odds.items(), probabilities.tolist(), strict=False)
        )
        caption = Line(scene.caption, Box(0, 0, 1, 1), (1.0,) * len(scene.caption))
        seen = Subject.of(sightings, "the scene names nothing that is listed")
        return self._with_codes(seen, printed_codes([caption], self._catalogue), pointer)

    def _locate(self, photo: Photo) -> list[Box]:
        """Where things are, as far as their codes or their keypoints tell."""
        codes = scanned_codes(read_barcodes(photo), self._catalogue)
        codes += printed_codes(self._lines(photo), self._catalogue) if has_codes(self._catalogue) else []
        owners = defaultdict(list)
        for code in filter(is_decisive, codes):
            owners[frozenset(code.columns) or code.text].append(code.box)
        if len(boxes := regions.apart([found[0] for found in owners.values()])) > 1:
            return boxes
        matches = sorted(self._candidates.compare(photo)[1].match(thoroughly=True), reverse=True)
        return regions.apart([match.box for match in matches if match.inliers >= CONFIRMED])

    def _divisions(self, photo: Photo) -> Iterator[list[Box]]:
        """Ways to cut a photo into one part for each thing, the best first."""
        if len(boxes := self._locate(photo)) > 1:
            yield regions.strips_around(boxes, regions.widest_axis(boxes))
        long_side = int(photo.image.height > photo.image.width)
        yield from map(regions.halves, (long_side, 1 - long_side))

    def _region_at(self, photo: Photo, position: Position) -> Box | None:
        axis, place = position
        if len(boxes := self._locate(photo)) > (2 if place is None else 1):
            strips = regions.strips_around(boxes, regions.widest_axis(boxes) if place is None else axis)
        elif place in (0, -1, None):
            strips = regions.equal_strips(3 if place is None else 2, axis)
        else:
            return None
        place = len(strips) // 2 if place is None else place
        return strips[place] if -len(strips) <= place < len(strips) else None


def _origin(record: Record) -> str:
    return record.table.origin(record.row)


def _top(subject: Subject) -> float:
    return subject.sightings[0].probability if subject.sightings else 0.0


def _likely(subject: Subject) -> bool:
    return _top(subject) >= _LIKELY


def _different(subjects: Sequence[Subject]) -> list[Subject]:
    """Each recognised thing once, and each that is not recognised."""
    firsts = {
        subject.sightings[0].record if _likely(subject) else place: subject for place, subject in enumerate(subjects)
    }
    return list(firsts.values())
