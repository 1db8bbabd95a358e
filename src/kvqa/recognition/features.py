"""All that a photo's picture and words say about each candidate record, as named numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, softmax

from kvqa.models.images import DINO_SIZE, unit
from kvqa.perception.embeddings import Embedder
from kvqa.perception.keypoints import Match, Matcher
from kvqa.perception.photos import Photo
from kvqa.perception.visible import vocabulary
from kvqa.recognition.descriptions import Description
from kvqa.recognition.gallery import Gallery, references
from kvqa.recognition.labels import Label, label_words
from kvqa.recognition.taxonomy import REALMS, taxonomy

Features = dict[str, np.ndarray]

_VAGUER = 0.01  # a kind, or the labels that fit a reference photo, must beat the name's cosine by this to replace it
_LABELS_OF_A_PHOTO = 3  # they stand in for a name that says nothing
_TEMPERATURE = 0.01  # about SigLIP's own, for turning cosines into a distribution over the labels
_FAMILY = 100  # labels; about all breeds of dog, or all vehicles
_MATCHED = 8  # candidates whose reference photos are always matched by keypoints; each takes about 10 ms
_MATCHED_PHOTOS = 4  # of each candidate
_CHANCE_INLIERS = 7  # unrelated pictures reach this many
_CLEAR_LEAD = 1.0  # hundredths of a cosine, by which a negative label must beat a name to be given as the reason
# A photo of a flat thing repeats its reference photo point for point, which one of a dog or a pear does not.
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
_PACKAGED = 2.0  # the lead of those prompts over these, in hundredths of a cosine, that cartons have
_PRINTED = 4.0  # and that covers have

CONFIRMED = 15
"""The inliers at which a match by keypoints is no chance."""


@dataclass(frozen=True)
class Similarities:
    """A photo's cosines with all N records of a gallery. Those with reference photos are 0 where there are none."""

    gallery: Gallery
    embedding: np.ndarray  # [SIGLIP_SIZE]
    name: np.ndarray
    siglip: np.ndarray  # whitened
    dino: np.ndarray  # whitened

    @classmethod
    def measure(cls, photo: Photo, gallery: Gallery, embedder: Embedder) -> "Similarities":
        siglip = embedder.siglip(photo)
        dino = embedder.dino(photo) if len(gallery.pictured) else np.zeros(DINO_SIZE, np.float32)
        centred = siglip - vocabulary().photo
        return cls(
            gallery,
            siglip,
            np.maximum(gallery.names @ siglip, (gallery.kinds @ siglip)[gallery.kind_of] - _VAGUER),
            gallery.per_record(gallery.whitened_siglip @ unit(centred @ gallery.siglip_whitening)),
            gallery.per_record(gallery.whitened_dino @ unit(dino @ gallery.dino_whitening)),
        )

    @property
    def rough(self) -> np.ndarray:
        """[N] logits that choose the candidates. The factors are about the fitted weights, and need not be exact."""
        return 80 * self.name + 12 * self.siglip + 6 * self.dino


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
        self._label_cosines = taxonomy().embeddings @ similarities.embedding  # [M]
        self._reference_cosines = self._references[self._pictured] @ taxonomy().embeddings.T  # [pictured, M]

    def features(self, label: Label) -> Features:
        """Each is [K]. Cosines with texts are in hundredths, and those with photos in tenths."""
        return self._appearance | self._geometry | self._words(label)

    def match(self, thoroughly: bool = False) -> list[Match]:
        """Each candidate's best match by keypoints. Embeddings rank covers badly, so more of those are tried."""
        matcher, found = Matcher(self._photo, self._embedder.cache), [Match()] * len(self._places)
        for rank, place in enumerate(np.flatnonzero(self._pictured).tolist()):
            if thoroughly or rank < _MATCHED or (self._flatness[place] > _PRINTED and max(found).inliers < CONFIRMED):
                photos = references(self.descriptions[place], self._embedder)[:_MATCHED_PHOTOS]
                found[place] = max(map(matcher.match, photos), default=Match())
        return found

    @cached_property
    def _matches(self) -> list[Match]:
        return self.match()

    def how(self, place: int, label: Label) -> tuple[str, str]:
        """What best shows that it is that candidate, as what the photo does and to what."""
        description, inliers = self.descriptions[place], self._matches[place].inliers
        name = description.names[0]
        if inliers >= CONFIRMED:
            return f"matches at {inliers} points", f"the reference photo of {name}"
        if read := [word for word in label_words(description.names) if label.similarity(word)]:
            return f"shows “{' '.join(read)}” and looks like", name
        if self._pictured[place]:
            return "looks like", f"the reference photo of {name}"
        return "looks like", f"{name} ({description.kind})" if description.kind else name

    def why_not(self, place: int | None) -> str:
        """Why the thing may be unlisted, given the likeliest candidate, if there is one."""
        if place is not None and self._flatness[place] > _PRINTED and self._matches[place].inliers < CONFIRMED:
            return "it matches no reference photo"
        if place is None or 100 * self._negatives.max() - self._appearance["name"][place] > _CLEAR_LEAD:
            return f"it looks more like “{taxonomy().labels[self._negatives.argmax()]}” than like anything listed"
        return "it does not look enough like anything listed"

    @cached_property
    def _photo_labels(self) -> dict[int, np.ndarray]:
        """For the candidates whose words do not say what they are, the labels that fit their reference photos."""
        return {
            place: np.argpartition(cosines, -_LABELS_OF_A_PHOTO)[-_LABELS_OF_A_PHOTO:][::-1]
            for place, cosines in zip(np.flatnonzero(self._pictured).tolist(), self._reference_cosines, strict=True)
            if not self.descriptions[place].nouns
        }

    @cached_property
    def _nouns(self) -> list[Sequence[str]]:
        nouns: list[Sequence[str]] = [each.nouns for each in self.descriptions]
        for place, labels in self._photo_labels.items():
            nouns[place] = [noun for label in labels for noun in taxonomy().nouns(taxonomy().labels[label])]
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
        similar, places, known, pictured = self._similarities, self._places, taxonomy(), self._pictured
        gallery, name = similar.gallery, similar.name[places]
        for place, labels in self._photo_labels.items():
            name[place] = max(name[place], self._label_cosines[labels].mean() - _VAGUER)
        heads = [nouns[0] if nouns else "" for nouns in self._nouns]
        best = self._negatives.max()
        of_realm = [self._negatives[known.label_realms == realm].max() for realm in REALMS]
        realm = np.array([of_realm[known.realm(head)] if head else best for head in heads])
        family = np.array(
            [self._negatives[known.family_labels(head, _FAMILY)].max() if head else best for head in heads]
        )
        overlap = np.zeros(len(places))
        shares = (softmax(each / _TEMPERATURE, -1) ** 0.5 for each in (self._reference_cosines, self._label_cosines))
        overlap[pictured] = np.log(np.dot(*shares))
        is_named = np.array([each.is_self_describing for each in self.descriptions])
        # With no photo of it, the table's only tabby cat is as well described by its kind as it would be by a name.
        is_only = np.bincount(gallery.kind_of)[gallery.kind_of[places]] == 1
        is_named |= is_only & ~pictured & [bool(each.kind) for each in self.descriptions]
        return {
            "constant": np.ones(len(places)),
            "pictured": pictured * 1.0,
            "self_describing": is_named * 1.0,
            "name": 100 * name,
            "name_with_photo": 100 * name * pictured,
            # An everyday name fits most photos a little, and has fewer unlisted lookalikes than a rare one.
            "commonness": 100 * (gallery.names[places] @ vocabulary().photo) * ~pictured,
            # A name that suits its own reference photos unusually well also suits their lookalikes.
            "aptness": 100 * (gallery.names[places] * self._references).sum(1),
            "siglip": 10 * similar.siglip[places],
            "dino": 10 * similar.dino[places],
            "dino_without_name": 10 * similar.dino[places] * ~is_named,
            # Bhattacharyya's, of the two photos' distributions over the labels. It ignores pose and background.
            "label_overlap": overlap,
            "realm_lead": 100 * np.maximum(realm - name, 0),
            "family_lead": 100 * (family - name),
        }

    @cached_property
    def _flatness(self) -> np.ndarray:
        if not self._pictured.any():
            return np.zeros(len(self._places))
        flat, solid = (np.array([*map(self._embedder.text, texts)]) @ self._references.T for texts in (_FLAT, _SOLID))
        return 100 * (flat.max(0) - solid.max(0))

    @cached_property
    def _geometry(self) -> Features:
        inliers = np.log(np.maximum([match.inliers for match in self._matches], _CHANCE_INLIERS) / _CHANCE_INLIERS)
        correlation = np.maximum([match.correlation for match in self._matches], 0)
        printed = expit(2 * (self._flatness - _PRINTED)) * self._pictured
        return {
            "inliers": inliers,
            "correlation": correlation,
            "same_picture": inliers * correlation**2,
            "packaged": expit(self._flatness - _PACKAGED) * self._pictured,
            "printed": printed,
            "printed_inliers": printed * inliers,
        }

    def _words(self, label: Label) -> Features:
        shares = [max(label.share(label_words([name])) for name in each.names) for each in self.descriptions]
        return {
            "letters_read": np.log1p([label.letters(label_words(each.words)) for each in self.descriptions]),
            # Cubed, because lookalikes share part of a name.
            "name_read": np.array(shares) ** 3,
        }
