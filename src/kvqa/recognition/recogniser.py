"""Which of the user's entities a photo shows, if any."""

import sys
from collections.abc import MutableMapping
from functools import cached_property
from pathlib import Path

import numpy as np
from cachetools import LRUCache
from xxhash import xxh3_128_hexdigest

from kvqa.graphs.scene import SceneGraph, Sighting
from kvqa.home import home
from kvqa.knowledge.arrays.sorted_arrays import joined
from kvqa.knowledge.graph import Graph
from kvqa.models.images import DINO_SIZE
from kvqa.perception.photos import Photo
from kvqa.recognition.cues import Cues
from kvqa.recognition.gallery import FORMAT, Embedder, Gallery, stamp
from kvqa.recognition.likeness import Likeness, Weights, probabilities, softmax
from kvqa.recognition.portraits import Portrait, portray
from kvqa.recognition.rivals import rivals
from kvqa.text.words import content_words

NOTHING = ""
"""The name of the sighting that says that the photo shows nothing listed."""
SMALL = 300
"""Up to this many entities, or entities with reference photos, are embedded on first use."""

_MOST_ENTITIES, _LEAST_PROBABILITY = 4, 0.01
_FOUND_BY_SCENE, _FOUND_BY_QUESTION, _FOUND_BY_LIKENESS, _NOUNS_SEARCHED = 20, 4, 32, 3
# How often the thing is there after all, when the scene names it (or its kind) and nothing else fits.
_TRUST_IN_A_NAME, _TRUST_IN_A_KIND = 0.9, 0.7
_ODDS_OF_NOTHING_UNSEEN = 20.0
# Log odds against a value of other rows that has no photo: an elephant is not a picture of Kenya.
_ONLY_REFERRED_TO = 4.0


class Recogniser:
    """Compares a photo with the names and reference photos of the entities in `tables`.

    Without `with_photos`, only the names are used.
    """

    def __init__(self, tables: Graph, with_photos: bool = True) -> None:
        self._tables, self._with_photos = tables, with_photos
        self._portraits: MutableMapping[int, Portrait] = LRUCache(10 * SMALL)
        self._shortlists: MutableMapping[bytes, Gallery] = LRUCache(8)

    def recognise(self, photo: Photo | None, scene: SceneGraph, question: str) -> tuple[Sighting, ...]:
        """Up to four entities and `NOTHING`, most probable first. Without a photo, the scene's words decide."""
        if not self._tables.entity_count:
            return (Sighting(NOTHING, 1.0),)
        cues = Cues.read(scene, question)
        if photo is None:
            portraits = self._portray(self._found(scene, question))
            nothing = np.log(_ODDS_OF_NOTHING_UNSEEN * max(len(portraits), 1))
            logits = np.array([*map(cues.log_odds, portraits)])
            *chances, unlisted = softmax(np.append(logits, nothing))
        else:
            portraits, (*chances, unlisted) = self._compare(photo, scene, question, cues)

        # A small thing, like a spoon beside a cup, hardly shows in the vector of the whole photo.
        vouched, trust = np.flatnonzero([cues.names(portrait) for portrait in portraits]), _TRUST_IN_A_NAME
        if not len(vouched):
            # With no photos to compare, a horse is as like the table's horse as anything can be.
            alike = [cues.suggests(portrait) and not (photo and portrait.photos) for portrait in portraits]
            vouched, trust = np.flatnonzero(alike), _TRUST_IN_A_KIND
        if len(vouched):
            total = sum(chances[place] for place in vouched)
            for place in vouched:
                chances[place] += trust * unlisted * chances[place] / total
            unlisted *= 1 - trust

        sightings = [Sighting(portrait.name, float(p)) for portrait, p in zip(portraits, chances, strict=True)]
        sightings = _ranked([*_ranked(sightings)[:_MOST_ENTITIES], Sighting(NOTHING, float(unlisted))])
        return (sightings[0], *(other for other in sightings[1:] if other.probability >= _LEAST_PROBABILITY))

    def index(self) -> int:
        """Embed every entity, so that all are compared with each photo from now on. Returns how many there are.

        If it is stopped, or the tables change, the next run embeds only what is new.
        """
        gallery = self._embed(self._tables.entity_ids)
        if self._tables.entity_count > SMALL:
            gallery.save(self._index_folder / self._index_name)
        self._whole = gallery
        return len(gallery.ids)

    def _compare(self, photo: Photo, scene: SceneGraph, question: str, cues: Cues) -> tuple[list[Portrait], np.ndarray]:
        """The entities worth a closer look, and their probabilities followed by that of nothing listed."""
        meaning = self._embedder.siglip(photo)
        nouns = [rivals().names[place] for place in np.argsort(rivals().vectors @ meaning)[-_NOUNS_SEARCHED:]]
        found = self._found(scene, question, *nouns)
        gallery = self._whole or self._shortlist(found)
        if not len(gallery.ids):
            return [], np.ones(1)
        look = self._embedder.dino(photo) if len(gallery.pictured) else np.zeros(DINO_SIZE, np.float32)
        likeness = Likeness.measure(gallery, meaning, look)
        by_name, by_photo = likeness.by_name(Weights()), likeness.by_photo(Weights())
        alike = np.argsort(-by_name - by_photo)[:_FOUND_BY_LIKENESS]
        close = np.union1d(alike, np.flatnonzero(np.isin(gallery.ids, found)))
        portraits = self._portray(gallery.ids[close])
        listed = rivals().among(phrase for portrait in portraits for phrase in portrait.phrases)
        by_name[close] += [cues.log_odds(portrait) for portrait in portraits]
        by_name[np.setdiff1d(np.flatnonzero(gallery.mentions), gallery.pictured)] -= _ONLY_REFERRED_TO
        chances = probabilities(by_name, by_photo, likeness.best_rivals(listed), Weights())
        return portraits, chances[np.append(close, -1)]

    def _found(self, scene: SceneGraph, question: str, *nouns: str) -> np.ndarray:
        """The entities whose names share words with the scene or the question. In a small table, all."""
        if self._tables.entity_count <= SMALL:
            return self._tables.entity_ids
        seen = content_words(" ".join([scene.caption, *scene.entities, *nouns]))
        named = self._tables.find(scene.entities[:_FOUND_BY_SCENE])
        found = [
            named[np.isin(named, self._tables.entity_ids)],
            self._tables.search(seen, _FOUND_BY_SCENE),
            self._tables.search(content_words(question), _FOUND_BY_QUESTION),
        ]
        return np.unique(joined(found, np.uint64))

    def _portray(self, ids: np.ndarray) -> list[Portrait]:
        known = {id_: self._portraits[id_] for id_ in ids.tolist() if id_ in self._portraits}
        if missing := [id_ for id_ in ids.tolist() if id_ not in known]:
            known |= {portrait.id: portrait for portrait in portray(self._tables, np.array(missing, np.uint64))}
            self._portraits.update(known)
        return [known[id_] for id_ in ids.tolist()]

    def _shortlist(self, found: np.ndarray) -> Gallery:
        ids = np.union1d(found, self._pictured) if len(self._pictured) <= SMALL else found
        if (key := ids.tobytes()) not in self._shortlists:
            self._shortlists[key] = self._embed(ids)
        return self._shortlists[key]

    def _embed(self, ids: np.ndarray) -> Gallery:
        return Gallery.embed(self._tables, ids, self._embedder, with_photos=self._with_photos)

    @cached_property
    def _embedder(self) -> Embedder:
        return Embedder()

    @cached_property
    def _whole(self) -> Gallery | None:
        """All the entities, if they are few or indexed."""
        if self._tables.entity_count <= SMALL:
            return self._embed(self._tables.entity_ids)
        if self._index_folder.is_dir() and (path := self._index_folder / self._index_name).is_file():
            return Gallery.load(path)
        print(
            f"Comparing photos with a shortlist of the {self._tables.entity_count:,} entities; "
            "run `kvqa knowledge index` to compare them with all",
            file=sys.stderr,
        )
        return None

    @cached_property
    def _pictured(self) -> np.ndarray:
        """The ids of the entities that have reference photos."""
        if not self._with_photos:
            return np.zeros(0, np.uint64)
        taught = self._tables.find(list(self._tables.taught))
        listed = (segment.ids[segment.photo] for segment in self._tables.segments)
        return np.intersect1d(joined([taught, *listed], np.uint64), self._tables.entity_ids)

    @property
    def _index_folder(self) -> Path:
        return home() / "indexes" / self._tables.fingerprint

    @property
    def _index_name(self) -> str:
        """Changes when a reference photo does."""
        stamps = [stamp(path) for entity in self._tables.entities(self._pictured) for path in entity.photos]
        return f"{FORMAT}-{xxh3_128_hexdigest(ascii(stamps).encode())}.safetensors"


def _ranked(sightings: list[Sighting]) -> list[Sighting]:
    return sorted(sightings, key=lambda sighting: (-sighting.probability, sighting.name))
