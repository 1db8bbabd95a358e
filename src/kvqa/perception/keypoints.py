"""Whether a photo holds the very picture of a reference: SIFT keypoints, and a homography found by RANSAC."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from kvqa.models.cache import WorkCache
from kvqa.perception.photos import Box, Photo

_PHOTO_SIDE = 640  # the picture fills only part of a photo, which therefore gets more pixels and keypoints
_PHOTO_KEYPOINTS = 2000
_REFERENCE_SIDE = 400
_REFERENCE_KEYPOINTS = 1000
_RATIO = 0.8  # Lowe's: a match counts if it is this much closer than the next best
_TOLERANCE = 6.0  # pixels of the photo; packs and open covers are not quite flat
_LEAST_INLIERS = 6  # any four matches fit a homography
_LEAST_AREA = 0.005  # of the photo; chance matches tend to collapse the reference to a point or a line
_COMPARED_SIDE = 24  # colours are compared this coarsely, so that a slight misalignment does not count


class Match(NamedTuple):
    inliers: int = 0
    """The distinct keypoints that one homography explains."""
    correlation: float = 0.0
    """Of the colours, once the pictures are aligned. Flavours of one brand share keypoints, but not colours."""
    box: Box = Box(0, 0, 0, 0)
    """Where the reference lies in the photo."""


class Matcher:
    """Matches one photo with references. Keypoints are found only when the disk cache lacks a result."""

    def __init__(self, photo: Photo, cache: WorkCache) -> None:
        self._photo, self._cache = photo, cache
        self._keypoints: np.ndarray | None = None

    def match(self, reference: Photo) -> Match:
        if (found := self._cache.get(key := ("SIFT match", self._photo.digest, reference.digest))) is None:
            self._cache.put(key, found := self._match(reference))
        inliers, correlation, box = found
        return Match(inliers, correlation, Box(*box)) if inliers else Match()

    def _match(self, reference: Photo) -> Match:
        if self._keypoints is None:
            self._keypoints = _keypoints(self._photo.image, _PHOTO_SIDE, _PHOTO_KEYPOINTS)
        if (known := self._cache.get_array(key := ("SIFT", reference.digest))) is None:
            self._cache.put_array(key, known := _keypoints(reference.image, _REFERENCE_SIDE, _REFERENCE_KEYPOINTS))
        source, target = _correspondences(known, self._keypoints)
        if len(source) < _LEAST_INLIERS:
            return Match()
        homography, agreeing = cv2.findHomography(source, target, cv2.USAC_DEFAULT, _TOLERANCE)
        if homography is None:
            return Match()
        inliers = min(len(np.unique(points[agreeing.ravel() > 0].round(), axis=0)) for points in (source, target))
        size, (width, height) = _scaled(self._photo.image, _PHOTO_SIDE), _scaled(reference.image, _REFERENCE_SIDE)
        corners = np.array([[[0, 0], [width, 0], [width, height], [0, height]]], np.float32)
        outline = cv2.perspectiveTransform(corners, homography)[0]
        is_plausible = cv2.isContourConvex(outline) and cv2.contourArea(outline, True) > _LEAST_AREA * np.prod(size)
        if inliers < _LEAST_INLIERS or not is_plausible:
            return Match()
        return Match(inliers, _correlation(self._photo.image, reference.image, homography), Box.around(outline, size))


def _scaled(image: Image.Image, side: int) -> tuple[int, int]:
    return max(1, image.width * side // max(image.size)), max(1, image.height * side // max(image.size))


def _keypoints(image: Image.Image, side: int, most: int) -> np.ndarray:
    """[keypoints, 130]: x and y at that size, then the RootSIFT descriptor (Arandjelović and Zisserman 2012)."""
    grey = np.asarray(image.convert("L").resize(_scaled(image, side), Image.Resampling.BICUBIC))
    points, descriptors = cv2.SIFT.create(most).detectAndCompute(grey, None)
    if not points:
        return np.zeros((0, 130), np.float16)
    roots = np.sqrt(descriptors / descriptors.sum(1, keepdims=True).clip(1))
    return np.hstack([[point.pt for point in points], roots]).astype(np.float16)


def _correspondences(reference: np.ndarray, photo: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Matching places in each. The search starts from the photo, where a shelf may repeat the picture."""
    reference, photo = reference.astype(np.float32), photo.astype(np.float32)
    if len(reference) < 2:
        return reference[:0, :2], photo[:0, :2]
    cosines, rows = photo[:, 2:] @ reference[:, 2:].T, np.arange(len(photo))
    nearest = cosines.argmax(1)
    best = cosines[rows, nearest]
    cosines[rows, nearest] = -1
    distinct = 1 - best < _RATIO**2 * (1 - cosines.max(1))
    return reference[nearest[distinct], :2], photo[distinct, :2]


def _correlation(photo: Image.Image, reference: Image.Image, homography: np.ndarray) -> float:
    size, side = _scaled(reference, _REFERENCE_SIDE), (_COMPARED_SIDE, _COMPARED_SIDE)
    with_alpha = np.asarray(photo.resize(_scaled(photo, _PHOTO_SIDE)).convert("RGBA"))
    aligned = cv2.warpPerspective(with_alpha, homography, size, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
    seen, known = (cv2.resize(rgb, side, interpolation=cv2.INTER_AREA) for rgb in (aligned, np.asarray(reference)))
    # A catalogue picture's white ground is no part of the thing.
    shared = (seen[..., 3] == 255) & (known.min(2) < 250)
    if shared.sum() < _COMPARED_SIDE:
        return 0.0
    first, second = (rgb[shared, :3] - rgb[shared, :3].mean(0) for rgb in (seen, known))
    return float((first * second).sum() / max(np.linalg.norm(first) * np.linalg.norm(second), 1))
