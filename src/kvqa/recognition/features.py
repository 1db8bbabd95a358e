"""All that a photo's picture and words say about each candidate record, as named numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kvqa.models.images import unit
from kvqa.perception.embeddings import Embedder
from kvqa.perception.keypoints import Match, Matcher
from kvqa.perception.photos import Photo
from kvqa.perception.printed import read_lines
from kvqa.perception.visible import vocabulary
from kvqa.recognition.descriptions import Description
from kvqa.recognition.gallery import Gallery, references
from kvqa.recognition.labels import Label, label_words
from kvqa.recognition.taxonomy import ANIMAL, taxonomy

Features = dict[str, np.ndarray]

_VAGUER = 0.01  # a kind, or the nouns that fit a reference photo, must beat the name's cosine by this to replace it
_NOUNS_OF_A_PHOTO = 3
_FAMILY = 100  # labels; about all breeds of dog, or all vehicles
_MATCHED = 8  # candidates whose reference photos are matched by keypoints; each takes about 10 ms
_MATCHED_PHOTOS = 4  # of each such candidate
_READ = 4  # candidates whose reference photos are read; each takes 0.3 s, once
_CHANCE_INLIERS = 7  # unrelated pictures reach this many
# A photo of such a thing repeats its reference photo point for point, which one of a dog or a pear does not.
_FLAT = ("a book cover", "a painting", "a poster", "an album cover", "a postage stamp", "printed packaging")
_SOLID = (
    "an animal",
    "a plant",
    "fresh food",
    "a vehicle",
    "a machine",
    "a tool",
    "furniture",
    "clothing",
    "a sculpture",
)


@dataclass(frozen=True)
class Similarities:
    """A photo's cosines with all N records of a gallery. Those with reference photos are 0 where there are none."""

    gallery: Gallery
    embedding: np.ndarray  # [SIGLIP_SIZE]
    name: np.ndarray
    siglip: np.ndarray
    dino: np.ndarray
    whitened_siglip: np.ndarray
    whitened_dino: np.ndarray

    @classmethod
    def measure(cls, photo: Photo, gallery: Gallery, embedder: Embedder) -> "Similarities":
        siglip = embedder.siglip(photo)
        dino = embedder.dino(photo) if len(gallery.pictured) else np.zeros(gallery.dino.shape[1], np.float32)
        centred = siglip - vocabulary().photo
        return cls(
            gallery,
            siglip,
            np.maximum(gallery.names @ siglip, (gallery.kinds @ siglip)[gallery.kind_of] - _VAGUER),
            gallery.per_record(gallery.siglip @ siglip),
            gallery.per_record(gallery.dino @ dino),
            gallery.per_record(gallery.whitened_siglip @ unit(centred @ gallery.siglip_whitening)),
            gallery.per_record(gallery.whitened_dino @ unit(dino @ gallery.dino_whitening)),
        )

    @property
    def rough(self) -> np.ndarray:
        """[N] logits that choose the candidates. The factors are about the fitted weights, and need not be exact."""
        return 80 * self.name + 12 * self.whitened_siglip + 6 * self.whitened_dino


class Comparison:
    """A photo against K candidates, the likeliest first. `places` are theirs in the gallery."""

    def __init__(
        self,
        photo: Photo,
        similarities: Similarities,
        places: np.ndarray,
        descriptions: Sequence[Description],
        embedder: Embedder,
    ) -> None:
        self._photo, self._similarities, self._places, self._embedder = photo, similarities, places, embedder
        self.descriptions = descriptions
        gallery = similarities.gallery
        self._pictured = np.isin(places, gallery.pictured)
        self._references = np.zeros((len(places), gallery.siglip.shape[1]), np.float32)
        self._references[self._pictured] = gallery.siglip[np.searchsorted(gallery.pictured, places[self._pictured])]
        self._label_cosines = taxonomy().embeddings @ similarities.embedding

    def features(self, label: Label) -> Features:
        return self._appearance | self._geometry | self._words(label)

    @cached_property
    def matches(self) -> list[Match]:
        """Each candidate's best match by keypoints."""
        matcher, found = Matcher(self._photo, self._embedder.cache), [Match()] * len(self._places)
        for place in np.flatnonzero(self._pictured)[:_MATCHED]:
            photos = references(self.descriptions[place], self._embedder)[:_MATCHED_PHOTOS]
            found[place] = max(map(matcher.match, photos), key=lambda match: match.inliers, default=Match())
        return found

    def how(self, place: int, label: Label) -> tuple[str, str]:
        """What best shows that it is that candidate, as what the photo does and to what."""
        description, inliers = self.descriptions[place], self.matches[place].inliers
        if inliers > 2 * _CHANCE_INLIERS:
            return f"matches at {inliers} points", f"the reference photo of {description.names[0]}"
        if read := [word for word in label_words(description.names) if label.similarity(word)]:
            return f"shows the words “{' '.join(read)}” and looks like", description.names[0]
        if self._pictured[place]:
            return "looks like", f"the reference photo of {description.names[0]}"
        return "looks like", f"{description.names[0]} ({description.kind})" if description.kind else description.names[
            0
        ]

    def why_not(self, place: int) -> str:
        """Why the thing may be unlisted, if that is the likeliest candidate."""
        if self._appearance["any"][place] > 1:
            return f"it looks more like “{self.best_negative}” than like anything listed"
        return "it does not look enough like anything listed"

    @property
    def best_negative(self) -> str:
        """The unlisted kind of thing that describes the photo best."""
        return taxonomy().labels[self._negatives.argmax()]

    @cached_property
    def _photo_nouns(self) -> dict[int, np.ndarray]:
        """For the candidates whose words do not say what they are, the labels that fit their reference photos."""
        unnamed = [at for at in np.flatnonzero(self._pictured).tolist() if not self.descriptions[at].nouns]
        cosines = self._references[unnamed] @ taxonomy().embeddings.T
        return dict(zip(unnamed, np.argpartition(cosines, -_NOUNS_OF_A_PHOTO)[:, -_NOUNS_OF_A_PHOTO:], strict=True))

    @cached_property
    def _nouns(self) -> list[Sequence[str]]:
        nouns: list[Sequence[str]] = [each.nouns for each in self.descriptions]
        for at, labels in self._photo_nouns.items():
            nouns[at] = [noun for label in labels for noun in taxonomy().nouns(taxonomy().labels[label])]
        return nouns

    @cached_property
    def _negatives(self) -> np.ndarray:
        """[M] the labels' cosines, with 0 for those that could describe a candidate."""
        cosines = self._label_cosines.copy()
        for noun in {noun for nouns in self._nouns for noun in nouns}:
            cosines[taxonomy().related_labels(noun)] = 0
        return cosines

    @cached_property
    def _appearance(self) -> Features:
        similar, places, known = self._similarities, self._places, taxonomy()
        name = similar.name[places]
        for at, labels in self._photo_nouns.items():
            name[at] = max(name[at], self._label_cosines[labels].mean() - _VAGUER)
        heads = [nouns[0] if nouns else "" for nouns in self._nouns]
        best = self._negatives.max()
        realms = [self._negatives[known.label_realms == realm].max() for realm in range(3)]
        family = {
            head: self._negatives[known.family_labels(head, _FAMILY)].max() if head else best for head in set(heads)
        }
        gallery = similar.gallery
        vectors = np.where(
            (name <= gallery.names[places] @ similar.embedding + 1e-6)[:, None],
            gallery.names[places],
            gallery.kinds[gallery.kind_of[places]],
        )
        self.vectors = vectors
        return {
            "name": 100 * name,
            "usual": 100 * vectors @ vocabulary().photo,
            "aptness": 100 * (gallery.names[places] * self._references).sum(1),
            "pictured": self._pictured * 1.0,
            "siglip": 10 * similar.siglip[places],
            "dino": 10 * similar.dino[places],
            "whitened_siglip": 10 * similar.whitened_siglip[places],
            "whitened_dino": 10 * similar.whitened_dino[places],
            "any": 100 * (best - name),
            "top": 100 * (self._label_cosines.max() - name),
            "realm": 100 * (np.array([realms[known.realm(head)] if head else best for head in heads]) - name),
            "family": 100 * (np.array([family[head] for head in heads]) - name),
            "animal": np.array([bool(head) and known.realm(head) == ANIMAL for head in heads]) * 1.0,
            "artefact": np.array([bool(head) and known.realm(head) == 2 for head in heads]) * 1.0,
            "named": np.array([bool(each.nouns) and not each.kind for each in self.descriptions]) * 1.0,
        }

    @cached_property
    def _geometry(self) -> Features:
        inliers = np.log(np.maximum([match.inliers for match in self.matches], _CHANCE_INLIERS) / _CHANCE_INLIERS)
        flat = np.zeros(len(inliers))
        if self._pictured.any():
            flats, solids = (
                self._references @ np.array([*map(self._embedder.text, texts)]).T for texts in (_FLAT, _SOLID)
            )
            flat = 100 * (flats.max(1) - solids.max(1))
        return {
            "inliers": inliers,
            "correlation": np.array([match.correlation for match in self.matches]),
            "flat": flat,
        }

    def _words(self, label: Label) -> Features:
        on_references = np.zeros(len(self._places))
        for place in np.flatnonzero(self._pictured)[: _READ if label.words else 0]:
            photos = references(self.descriptions[place], self._embedder)[:1]
            on_references[place] = label.letters(
                Label(line for photo in photos for line in read_lines(photo, cache=self._embedder.cache)).words
            )
        return {
            "letters": np.log1p([label.letters(label_words(each.words)) for each in self.descriptions]),
            "name_read": np.array(
                [max(label.share(label_words([name])) for name in each.names) for each in self.descriptions]
            ),
            "reference_letters": np.log1p(on_references),
            "text": np.full(len(self._places), np.log1p(sum(map(len, label.words)))),
        }
