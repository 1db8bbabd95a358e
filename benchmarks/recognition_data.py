"""Tables, and photos of listed and unlisted things, for fitting and measuring recognition."""

import csv
import io
import json
import random
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from kvqa.knowledge.base import Knowledge

HERE = Path(__file__).parent
EVERYDAY = tomllib.loads((HERE / "recognition-things.toml").read_text(encoding="utf-8"))
TAKEN_OUT = 10
TAGS = 60


class Trial(NamedTuple):
    """One table, and photos with the name of what each shows, which the table may lack."""

    title: str
    rows: list[dict[str, str]]
    photos: list[tuple[Path | bytes, str | None]]
    others: tuple[Path, ...] = ()
    """Files to open with the rows."""

    def open(self, folder: Path):
        if not self.rows:
            return Knowledge.open(self.others).catalogue
        with (folder / "table.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(self.rows[0]))
            writer.writeheader()
            writer.writerows(self.rows)
        return Knowledge.open([folder / "table.csv", *self.others]).catalogue

    def keeping(self, count: int, rng: random.Random) -> "Trial":
        return self._replace(rows=rng.sample(self.rows, count))

    def with_photos(self, share: float, rng: random.Random) -> "Trial":
        return self._replace(rows=[row | {"photo": row["photo"] * (rng.random() < share)} for row in self.rows])

    def renamed(self, names: dict[str, str], *columns: str) -> "Trial":
        rows = [{"name": names[row["name"]], "shelf": "1"} | {key: row[key] for key in columns} for row in self.rows]
        return self._replace(rows=rows, photos=[(photo, names.get(name)) for photo, name in self.photos])

    def numbered(self, *columns: str) -> "Trial":
        return self.renamed({row["name"]: f"No. {number}" for number, row in enumerate(self.rows)}, *columns)


def read_table(path: Path) -> list[dict[str, str]]:
    """With absolute paths to its photos."""
    with path.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [row | {"photo": str(path.parent.resolve() / row["photo"])} if "photo" in row else row for row in rows]


def read_questions(folder: Path) -> list[dict]:
    return [json.loads(line) for line in (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines()]


def coco(data: Path, number: int | str) -> Path:
    return data / "coco" / f"{int(number):012}.jpg"


def grocery(data: Path) -> Trial:
    photos = [(data / "grocery" / each["image"], each["entity"]) for each in read_questions(data / "grocery")]
    return Trial("grocery", read_table(data / "grocery" / "catalogue.csv"), photos)


def things(data: Path, title: str) -> Trial:
    """Barcodes, birds or books."""
    folder = data / "things" / title
    rows = read_table(folder / "table.csv")
    names = {row["location"]: row["name"] for row in rows}
    photos = [(folder / each["image"], names.get("".join(each["answers"]))) for each in read_questions(folder)]
    return Trial(title, rows, photos)


def titled_books(data: Path) -> Trial:
    """The books under the titles on their covers, which are model-read."""
    books, titles = things(data, "books"), (HERE / "recognition-titles.txt").read_text(encoding="utf-8").splitlines()
    return books.renamed({row["name"]: title for row, title in zip(books.rows, titles, strict=True)}, "kind", "photo")


def workplaces(data: Path) -> Iterator[Trial]:
    """A photo shows what most questions on it are about; a few questions name another thing."""
    for folder in sorted((data / "workplaces").iterdir()):
        counts = Counter((each["image"], each["entity"]) for each in read_questions(folder))
        shown = {image: entity for (image, entity), _ in counts.most_common()[::-1]}
        photos = [(data / "coco" / image, entity) for image, entity in shown.items()]
        yield Trial("workplaces", [], photos, tuple(sorted(folder.glob("*.csv"))))


def registers(data: Path, rng: random.Random, pictured: bool = False) -> Iterator[Trial]:
    """For each domain of everyday things, a table of two thirds of them. A reference photo is of another such thing."""
    for listed in EVERYDAY.values():
        rows, photos = [], []
        for names, numbers in listed.items():
            name, paths = rng.choice(names.split("|")), rng.sample([coco(data, n) for n in numbers], len(numbers))
            reference = paths.pop() if pictured and len(paths) > 1 else ""
            rows.append({"name": name, "shelf": "1", "photo": str(reference)})
            photos += [(path, name) for path in paths]
        yield Trial("everyday", rng.sample(rows, len(rows) * 2 // 3), photos)


def plates(data: Path) -> list[tuple[Path, str, str]]:
    """Photos, kinds and model-read codes: legible plates and fleet numbers in COCO's training photos."""
    return [(coco(data, row["coco"]), row["kind"], row["code"]) for row in read_table(HERE / "recognition-plates.csv")]


def tags(data: Path) -> list[tuple[bytes, str, str]]:
    """The same for asset tags drawn onto photos: tilted, slanted, at any quarter turn, and a little blurred."""
    rng = random.Random(0)
    shown = [(n, names) for domain in ("equipment", "fittings") for names, ns in EVERYDAY[domain].items() for n in ns]
    found = []
    for number, names in rng.sample(shown, TAGS):
        code = rng.choice(["LT-{:04}", "A{:04}", "INV {:05}", "{:06}", "EQ/{:04}"]).format(rng.randrange(100, 10_000))
        font = ImageFont.load_default(rng.randint(16, 36))
        tag = Image.new("RGBA", (int(font.size * 6.5), int(font.size * 2.4)), rng.choice(["white", "silver", "yellow"]))
        ImageDraw.Draw(tag).text((8, 2), "PROPERTY TAG", "black", font.font_variant(size=font.size * 0.55))
        ImageDraw.Draw(tag).text((8, font.size * 0.9), code, "black", font)
        tag = tag.rotate(rng.uniform(-30, 30) + rng.choice([0, 0, 90, 180, 270]), Image.Resampling.BICUBIC, True)
        tag = tag.resize((round(tag.width * rng.uniform(0.7, 1)), round(tag.height * rng.uniform(0.7, 1))))
        photo = Image.open(coco(data, number)).convert("RGB")
        photo = photo.resize((photo.width * 2, photo.height * 2))
        photo.paste(tag, (rng.randint(0, photo.width - tag.width), rng.randint(0, photo.height - tag.height)), tag)
        photo.filter(ImageFilter.GaussianBlur(rng.random())).save(content := io.BytesIO(), "JPEG", quality=70)
        found.append((content.getvalue(), names.split("|")[0], code))
    return found


def with_neighbours(title: str, coded: list[tuple], rng: random.Random) -> Iterator[Trial]:
    """Each code has three neighbours that differ by one digit. The second table holds only the neighbours."""
    rows = {code: kind for _, kind, code in coded}
    for _, kind, code in coded:
        places = [place for place, character in enumerate(code) if character.isdigit()]
        near = {f"{code[:place]}{digit}{code[place + 1 :]}" for place in places for digit in range(10)} - rows.keys()
        rows |= dict.fromkeys(rng.sample(sorted(near), 3), kind)
    table = [{"name": f"{kind} {n}", "kind": kind, "tag": code} for n, (code, kind) in enumerate(rows.items())]
    photos = [(photo, row["name"]) for (photo, _, _), row in zip(coded, table, strict=False)]
    yield Trial(title, table, photos)
    yield Trial(title, table[len(coded) :], photos)
