import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from kvqa.errors import InputError
from kvqa.home import DATA
from kvqa.perception.photos import MAX_BYTES, load_photo, read_photo

LIKE_THE_REFERENCE = [
    *("exif-rotated.jpg", "cmyk.jpg", "palette.png", "photo.webp", "photo.heic", "photo.avif", "photo.tiff"),
    *("photo.bmp", "animated.gif", "multi-picture.jpg", "webp-named.jpg", "chat tigré à l'été (1).JPG"),
]


@pytest.fixture(scope="module")
def photos(cases):
    return cases / "photos"


@pytest.fixture(scope="module")
def reference(photos):
    return Image.open(photos / "reference.png").convert("RGB")


@pytest.fixture(params=[read_photo, lambda source: load_photo(source).image], ids=["read", "load"])
def read(request):
    return request.param


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def assert_alike(image, expected):
    assert (image.mode, image.size) == ("RGB", expected.size)
    assert np.abs(np.asarray(image, float) - np.asarray(expected.convert("RGB"), float)).mean() < 6


@pytest.mark.parametrize("name", LIKE_THE_REFERENCE)
def test_every_way_of_saving_gives_the_same_picture(read, photos, reference, name):
    assert_alike(read(photos / name), reference)


@pytest.mark.parametrize("name", ["grey.jpg", "grey-16bit.png"])
def test_grey_keeps_its_shades(read, photos, reference, name):
    assert_alike(read(photos / name), reference.convert("L"))


@pytest.mark.parametrize("dtype, white", [(">u2", 65535), ("<u2", 65535), ("float32", 1.0)])
def test_deep_tiffs_keep_their_shades(reference, dtype, white):
    deep = (np.asarray(reference.convert("L")) / 255 * white).astype(dtype)
    assert_alike(read_photo(saved(Image.fromarray(deep), "TIFF")), reference.convert("L"))


def test_transparency_is_shown_on_white(read, photos, reference):
    expected = Image.new("RGB", (384, 256), "white")
    expected.paste(reference, (64, 43))
    assert_alike(read(photos / "transparent.png"), expected)


def test_a_transparent_palette_colour_is_white():
    assert read_photo(saved(Image.new("P", (4, 4), 0), "GIF", transparency=0)).getpixel((0, 0)) == (255, 255, 255)


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_and_blue_swapped = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    content = saved(Image.new("RGB", (4, 4), (200, 0, 0)), "PNG", icc_profile=red_and_blue_swapped)
    assert read_photo(content).getpixel((0, 0)) == pytest.approx((0, 0, 200), abs=3)


def test_broken_metadata_is_ignored(reference):
    assert_alike(read_photo(saved(reference, "PNG", icc_profile=b"nonsense", exif=b"Exif\0\0nonsense")), reference)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_rotation_is_applied_once(reference, format):
    exif = Image.Exif()
    exif[0x0112] = 6
    upright = read_photo(saved(reference.rotate(90, expand=True), format, exif=exif))
    assert_alike(upright, reference)
    assert_alike(read_photo(upright), reference)


def test_the_working_image_is_reduced_whole_and_never_enlarged(photos):
    panorama = load_photo(photos / "panorama.jpg").image
    assert_alike(panorama, Image.open(photos / "panorama.jpg").resize((1024, 43)))
    assert read_photo(photos / "panorama.jpg").size == (4096, 170)
    assert load_photo(photos / "tiny.png").image.size == (36, 24)


@pytest.mark.parametrize(
    "name, cause",
    [
        ("refuse-truncated.jpg", "cut short"),
        ("refuse-empty.jpg", "empty"),
        ("refuse-text.jpg", "not an image"),
        ("refuse-121-megapixels.png", "limit of 120 megapixels"),
        ("absent.jpg", "cannot be read"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(read, photos, name, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(photos / name)


def png_header(width, height):
    content = saved(Image.new("1", (1, 1)), "PNG")
    chunk = b"IHDR" + struct.pack(">II", width, height) + content[24:29]
    return content[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + content[33:]


@pytest.mark.filterwarnings("error")
def test_the_pixel_limit_is_ours_and_is_read_from_the_header():
    assert load_photo(png_header(12_000, 10_000)).digest
    for side in (11_000, 50_000):
        with pytest.raises(InputError, match="upload.png: .*120 megapixels"):
            load_photo(png_header(side, side), "upload.png")


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="huge.jpg: .*100 MB"):
        load_photo(tmp_path / "huge.jpg")


def test_the_digest_follows_the_content(photos, reference):
    photo = load_photo(photos / "photo.bmp")
    assert load_photo(photo) is photo
    assert photo.digest == load_photo((photos / "photo.bmp").read_bytes()).digest
    assert photo.digest != load_photo(photos / "photo.tiff").digest
    assert load_photo(reference).digest == load_photo(reference.copy()).digest
    assert load_photo(reference).digest != load_photo(reference.rotate(180)).digest


def test_the_callers_image_and_pillow_are_left_alone(photos, reference):
    opened = Image.open(photos / "exif-rotated.jpg")
    assert_alike(load_photo(opened).image, reference)
    assert (opened.size, opened.getexif()[0x0112]) == ((170, 256), 6)
    read_photo(photos / "photo.heic")
    assert "HEIF" not in Image.OPEN


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["photo.heic", "photo.avif", "photo.tiff", "photo.webp", "palette.png", "cmyk.jpg"])
@given(share=st.floats(0, 0.9))
def test_a_file_cut_anywhere_is_refused_in_one_line(photos, name, share):
    content = (photos / name).read_bytes()
    with pytest.raises(InputError, match=r"\Athe photo: [^\n]+\Z"):
        read_photo(content[: int(share * len(content))])


@pytest.mark.parametrize("name", ["cat.jpg", "coffee.jpg", "rocket.jpg"])
def test_the_samples_are_readable_and_credited(name):
    assert min(read_photo(DATA / "samples" / name).size) >= 300
    assert name in (DATA / "samples" / "CREDITS.md").read_text()
