"""Reading a photo as a viewer shows it: upright, in sRGB, on white."""

import hashlib
import io
import math
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from kvqa.errors import InputError

PhotoSource = str | os.PathLike | bytes | Image.Image

MAX_PIXELS = 120_000_000  # takes a phone's 108 megapixels, which decode to 430 MB
MAX_BYTES = 100_000_000  # the file is held in memory
WORKING_SIDE = 1024  # twice SmolVLM's tile
DETAILED_SIDE = 6000  # the whole of a 24-megapixel photo, in 72 MB

# Pillow knows more, but some of those run other programs on the file.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF")
_TOO_MANY_PIXELS = f"past the limit of {MAX_PIXELS // 10**6} megapixels"
_WARNING_FILTERS = threading.Lock()


class Box(NamedTuple):
    """A part of a photo, in fractions of its width and height."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, points: Iterable[Iterable[float]], size: tuple[int, int]) -> "Box":
        """`points` are (x, y) in the pixels of an image of that size."""
        xs, ys = zip(*points, strict=True)
        edges = min(xs) / size[0], min(ys) / size[1], max(xs) / size[0], max(ys) / size[1]
        return cls(*(min(max(float(edge), 0.0), 1.0) for edge in edges))


class Photo:
    """A photo known by the hash of its content, `digest`, and decoded only when its pixels are wanted."""

    def __init__(self, name: str, digest: str, decode: Callable[[int], Image.Image]) -> None:
        """`decode(side)` gives the photo with at most that many pixels on its long side."""
        self.name = name
        self.digest = digest
        self.decode = decode
        self._image: Image.Image | None = None

    @property
    def image(self) -> Image.Image:
        """RGB, at most `WORKING_SIDE` pixels on the long side. Raises InputError if the file is damaged."""
        # Not a cached_property, whose lock in Python 3.11 lets only one photo be decoded at a time.
        if self._image is None:
            self._image = self.decode(WORKING_SIDE)
        return self._image

    def detailed(self) -> Image.Image:
        """For codes and small print: up to `DETAILED_SIDE` pixels on the long side. It is large, and so not kept."""
        return self.image if max(self.image.size) < WORKING_SIDE else self.decode(DETAILED_SIDE)

    def crop(self, box: Box) -> "Photo":
        """A part of the photo, as a photo of its own."""

        def decode(side: int) -> Image.Image:
            whole = self.detailed() if side > WORKING_SIDE else self.image
            left, top, right, bottom = (edge * size for edge, size in zip(box, whole.size * 2, strict=True))
            return whole.crop((math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)))

        return Photo(self.name, f"{self.digest}{tuple(box)}", decode)


def read_photo(source: PhotoSource, name: str | None = None) -> Image.Image:
    """The photo in RGB at its full size. `name` is what messages call it."""
    name = name or _name_of(source)
    if isinstance(source, Image.Image):
        return _display(source, name, None)
    return _display(_open(_content(source, name), name), name, None)


def load_photo(source: PhotoSource | Photo, name: str | None = None) -> Photo:
    """Check a photo's header and limits, and hash it, without decoding it."""
    if isinstance(source, Photo):
        return source
    name = name or _name_of(source)
    if isinstance(source, Image.Image):
        # The caller may go on drawing on it, so its pixels are taken now.
        image = _display(source, name, DETAILED_SIDE)
        digest = hashlib.sha256(repr(image.size).encode() + image.tobytes()).hexdigest()
        return Photo(name, digest, lambda side: _display(image, name, side))
    content = _content(source, name)
    _open(content, name)
    return Photo(name, hashlib.sha256(content).hexdigest(), lambda side: _decode_reduced(content, name, side))


def _name_of(source: PhotoSource) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    return str(getattr(source, "filename", "") or "the photo")


def _content(source: str | os.PathLike | bytes, name: str) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        content = bytes(source)
    elif isinstance(source, str | os.PathLike):
        try:
            with Path(source).expanduser().open("rb") as file:
                _check_bytes(os.fstat(file.fileno()).st_size, name)
                content = file.read(MAX_BYTES + 1)  # a pipe tells no size
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"{name}: cannot be read: {getattr(error, 'strerror', None) or error}") from error
    else:
        raise InputError(f"a photo is a path, bytes or a PIL image, not {type(source).__name__}")
    if not content:
        raise InputError(f"{name}: the file is empty")
    _check_bytes(len(content), name)
    return content


def _check_bytes(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name}: the file is past the limit of {MAX_BYTES // 10**6} MB")


def _check_pixels(image: Image.Image, name: str) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise InputError(f"{name}: {image.width:,} x {image.height:,} pixels is {_TOO_MANY_PIXELS}")
    if 0 in image.size:
        raise InputError(f"{name}: the image has no pixels")


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    """Turn what the decoders raise into one line."""
    try:
        yield
    except Image.DecompressionBombError as error:
        raise InputError(f"{name}: the image is {_TOO_MANY_PIXELS}") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: not an image (JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP or GIF)") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(f"{name}: the file is cut short or damaged ({' '.join(str(error).split())})") from error


def _open(content: bytes, name: str) -> Image.Image:
    """Read the header alone."""
    # Pillow warns from 89 megapixels and about odd metadata. The filters are the whole process's, hence the lock.
    with _refusing(name), _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
        image: Image.Image
        if content[4:8] == b"ftyp" and b"avif" not in content[8:40]:
            from pillow_heif import HeifImageFile  # not registered, which would change the host program's Pillow

            image = HeifImageFile(io.BytesIO(content))
        else:
            image = Image.open(io.BytesIO(content), formats=_FORMATS)
    _check_pixels(image, name)
    return image


def _reduced_size(image: Image.Image, side: int) -> tuple[int, int]:
    scale = min(1.0, side / max(image.size))
    return max(1, round(image.width * scale)), max(1, round(image.height * scale))


def _decode_reduced(content: bytes, name: str, side: int) -> Image.Image:
    image = _open(content, name)
    image.draft(None, _reduced_size(image, side))  # a JPEG is then decoded at down to an eighth of its size
    return _display(image, name, side)


def shrunk(image: Image.Image, side: int, resample: Image.Resampling = Image.Resampling.BICUBIC) -> Image.Image:
    """With at most `side` pixels on the long side, and at least one on the other, unlike a `thumbnail`."""
    return image.resize(_reduced_size(image, side), resample, reducing_gap=2.0) if max(image.size) > side else image


def _display(image: Image.Image, name: str, side: int | None) -> Image.Image:
    """A new RGB image without metadata; `image` is left as it is."""
    _check_pixels(image, name)
    with _refusing(name):
        image.load()
        orientation, profile = _orientation(image), image.info.get("icc_profile")
        image = _eight_bits(image)
        image = shrunk(image, side) if side else image
        if image.mode in ("RGBA", "LA"):
            shown = Image.new("RGB", image.size, "white")
            shown.paste(_srgb(image.convert(image.mode[:-1]), profile), mask=image.getchannel("A"))
        else:
            shown = _srgb(image, profile)
    shown.info = {}
    if orientation:
        shown.getexif()[ExifTags.Base.Orientation] = orientation
        ImageOps.exif_transpose(shown, in_place=True)
    return shown


def _orientation(image: Image.Image) -> object:
    """Viewers show a photo whose EXIF block is broken as it is stored."""
    with suppress(SyntaxError, ValueError, OSError), _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):
        return image.getexif().get(ExifTags.Base.Orientation)
    return None


def _eight_bits(image: Image.Image) -> Image.Image:
    """The image as L, LA, RGB, RGBA or CMYK. Pillow's own conversion clips deep greys to white."""
    if image.mode.startswith("I"):
        return image.convert("I").point(lambda value: value / 257 + 0.5).convert("L")
    if image.mode == "F":
        in_unit_range = image.getextrema()[1] <= 1  # type: ignore[operator]
        return (image.point(lambda value: value * 255) if in_unit_range else image).convert("L")
    if image.mode in ("L", "LA", "La", "1"):
        mode = "LA" if image.has_transparency_data else "L"
    elif image.mode == "CMYK":
        mode = "CMYK"
    else:
        mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Viewers ignore a colour profile that is broken, or is for other channels."""
    if profile:
        with suppress(ImageCms.PyCMSError):
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
            )
            if converted is not None:
                return converted
    return image.convert("RGB")
