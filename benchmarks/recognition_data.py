"""Development data for recognition. No shop photo is among it."""

import csv
import gzip
import io
import json
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

# Detector labels that name a thing, not a backdrop, and overlap little. A label counts by its last words.
THINGS = (  # noqa: SIM905
    "plane,car,bus,truck,ambulance,motorcycle,scooter,bicycle,cart,skateboard,laptop,keyboard,mouse,phone,television,"
    "monitor,clock,lamp,bed,couch,chair,stool,bench,desk,fridge,bin,pillow,book,bottle,bowl,umbrella,flag,hydrant,"
    "traffic light,stop sign,street sign,bulletin board,fence,palm tree,cat,dog,horse,teddy,banana,donut,cake,"
    "baseball bat,tennis racket,tennis player,catcher,referee,jacket,business suit,shoe"
).split(",")
PHOTOS_A_THING, PHOTOS_A_PRODUCT = 5, 3


def read_table(path: Path) -> list[dict[str, str]]:
    """A catalogue's rows, with absolute paths to its photos."""
    with path.open(encoding="utf-8") as file:
        return [row | {"photo": str(path.parent.resolve() / row["photo"])} for row in csv.DictReader(file)]


def write_table(path: Path, rows: list[dict[str, str]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def training_photos(data: Path) -> list[tuple[Path, list[dict]]]:
    """The OK-VQA training photos that are not squashed, with their detected objects."""
    with gzip.open(data / "scenes" / "okvqa-train.jsonl.gz") as file:
        scenes = [(data / "coco" / scene["image"][-16:], scene["objects"]) for scene in map(json.loads, file)]
    return [(path, objects) for path, objects in scenes if path.exists() and Image.open(path).size != (256, 256)]


def jpeg(image: Image.Image) -> bytes:
    image.convert("RGB").save(content := io.BytesIO(), "JPEG", quality=75)
    return content.getvalue()


def things(data: Path, folder: Path) -> tuple[list[dict[str, str]], list[tuple[bytes, str]]]:
    """A table of common things, and photos of them: crops of different COCO photos."""
    boxes = defaultdict(dict)
    for path, objects in training_photos(data):
        for found in objects:
            box, label = found.get("box"), f" {found['name']}"
            name = next((thing for thing in THINGS if label.endswith(f" {thing}") or label == f" {thing} bat"), None)
            if name and box and min(box[2] - box[0], box[3] - box[1]) > 70:
                boxes[name].setdefault(path, (found["score"], box))
    rows, photos = [], []
    for name, found in sorted(boxes.items()):
        crops = []
        for path in sorted(found, key=lambda path: -found[path][0])[: PHOTOS_A_THING + 1]:
            image = Image.open(path)
            box = np.array(found[path][1]) * (0.8 if max(image.size) == 512 else 1)  # COCO's long side is 640
            margin = 0.15 * (box[2:] - box[:2])
            crops.append(
                jpeg(image.crop((*np.maximum(box[:2] - margin, 0), *np.minimum(box[2:] + margin, image.size))))
            )
        if len(crops) > 2:
            (reference := folder / f"{name}.jpg").write_bytes(crops[0])
            rows.append({"name": name, "shelf": str(len(rows)), "photo": str(reference)})
            photos += [(crop, name) for crop in crops[1:]]
    return rows, photos


def cut_out(path: str) -> Image.Image:
    """A catalogue picture without its white surround."""
    image = Image.open(path).convert("RGBA")
    for corner in ((0, 0), (image.width - 1, 0), (0, image.height - 1), (image.width - 1, image.height - 1)):
        ImageDraw.floodfill(image, corner, (0, 0, 0, 0), thresh=40)
    return image.crop(image.getbbox())


def cluttered(thing: Image.Image, neighbour: Image.Image, backdrop: Path, rng: random.Random) -> bytes:
    """Copies of a thing, turned and shaded, beside another thing and over a photo, in poor light and focus."""
    scene = Image.open(backdrop).convert("RGB").resize((348, 348)).filter(ImageFilter.GaussianBlur(4))
    copies = rng.choice([1, 4, 12, 25])
    spots = [(neighbour, rng.choice([0, 348]), rng.uniform(0, 348)) for _ in range(rng.randint(0, 2))]
    spots += [(thing, rng.gauss(174, 80), rng.gauss(174, 80)) for _ in range(copies - 1)]
    turn = 180 if 0.7 < thing.width / thing.height < 1.4 else 15
    for image, x, y in [*spots, (thing, rng.gauss(174, 25), rng.gauss(174, 25))]:
        scale = 280 / copies**0.35 / max(image.size)
        image = image.resize([max(1, round(side * scale * rng.uniform(0.75, 1.15))) for side in image.size])
        image = image.rotate(rng.uniform(-turn, turn), Image.Resampling.BILINEAR, expand=True)
        shaded = ImageEnhance.Brightness(image).enhance(rng.uniform(0.6, 1.05))
        scene.paste(shaded, (round(x - image.width / 2), round(y - image.height / 2)), image)
    scene = Image.merge(
        "RGB", [ImageEnhance.Brightness(band).enhance(rng.uniform(0.88, 1.1)) for band in scene.split()]
    )
    return jpeg(ImageEnhance.Color(scene).enhance(rng.uniform(0.7, 1.1)).filter(ImageFilter.GaussianBlur(rng.random())))


def collages(data: Path) -> tuple[list[dict[str, str]], list[tuple[bytes, str]]]:
    """The shop's catalogue, and photos made up from its own pictures."""
    rng, backdrops = random.Random(0), [path for path, _ in training_photos(data)]
    rows = read_table(data / "grocery" / "catalogue.csv")
    cut = [cut_out(row["photo"]) for row in rows]
    return rows, [
        (cluttered(thing, rng.choice(cut), rng.choice(backdrops), rng), row["name"])
        for row, thing in zip(rows, cut, strict=True)
        for _ in range(PHOTOS_A_PRODUCT)
    ]
