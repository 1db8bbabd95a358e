"""Answering from tables, on wordings and a domain that the weights were not trained on; and at scale.

python benchmarks/tables.py DATA park      # the development set: an invented register, on COCO training photos
python benchmarks/tables.py DATA grocery   # the shop's 400 questions; the same with untrained weights; new wordings
python benchmarks/tables.py DATA scale     # 81, 10,000 and a million entities
"""

import argparse
import csv
import gzip
import json
import random
import statistics
import tempfile
import time
import tomllib
from pathlib import Path

from scratch import empty_caches

from kvqa import Answerer
from kvqa.datasets import open_benchmark
from kvqa.evaluation.running import Task, evaluate
from kvqa.evaluation.wording import summary_text
from kvqa.knowledge.base import Knowledge
from kvqa.perception.recorded import image_key
from kvqa.reasoning.checkpoint import Checkpoint, build_reasoner

HERE = Path(__file__).parent


def write_questions(tables, wordings, shown, path):
    """A question for each (photo, entity): one of the wordings, with the facts that answer it."""
    graph, rng = Knowledge.open(tables).tables, random.Random(0)
    asked = [(key, text) for key, texts in tomllib.loads(wordings.read_text()).items() for text in texts]

    def follow(entity, columns):
        facts = []
        for column in filter(None, columns.split("/")):
            own = graph.facts(graph.around(graph.find([entity]), 100, "out").ref)
            if not (found := [fact for fact in own if fact.relation == column]):
                return [], []
            facts.append([found[0].head, column, entity := found[0].tail])
        return [entity], facts

    rows = []
    for photo, entity in shown:
        draws = [(text, *follow(entity, key)) for key, text in rng.sample(asked, 3)]
        text, answers, facts = draws[0] if rng.random() < 0.4 else max(draws, key=lambda draw: bool(draw[1]))
        kind = ("identify", "one-hop", "two-hop")[len(facts)] if answers else "unanswerable"
        rows.append(
            {"image": str(photo.absolute()), "question": text, "answers": answers, "facts": facts, "kind": kind}
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def report(title, answerer, questions, out, limit=None):
    summary = evaluate(answerer, Task(questions, limit=limit), out / f"{title}-{answerer.fingerprint}")
    print(f"{title}\n{summary_text(summary)}\n", flush=True)


def park(data, out):
    tables = [HERE / "park" / "register.csv", HERE / "park" / "links.csv"]
    subjects = {}
    for scene in map(json.loads, gzip.decompress((data / "scenes" / "okvqa-train.jsonl.gz").read_bytes()).splitlines()):
        photo = data / "coco" / f"{image_key(scene['image'])}.jpg"
        if photo.exists() and (first := scene["objects"][:1]) and first[0].get("score", 0) >= 0.7:
            subjects[photo] = first[0]["name"].split()
    shown = []
    for row in csv.DictReader(tables[0].read_text().splitlines()):
        photos = [photo for photo, names in subjects.items() if row["type"] in names][:4]
        shown += [(photo, row["name"]) for photo in photos] * 4
    report(
        "park",
        Answerer(tables),
        write_questions(tables, HERE / "park" / "wordings.toml", shown, out / "park.jsonl"),
        out,
    )


def grocery(data, out):
    tables, questions = (
        [data / "grocery" / name for name in ("catalogue.csv", "countries.csv")],
        data / "grocery" / "questions.jsonl",
    )
    report("grocery", Answerer(tables), questions, out)
    untrained = Checkpoint.load("mail")
    untrained.reasoner = build_reasoner("mail", untrained.size, {}).eval()
    report("untrained", Answerer(tables, untrained), questions, out, limit=100)
    shown = [(each.photo, each.entity) for each in open_benchmark(questions).questions("all")[::2]]
    fresh = write_questions(tables, HERE / "grocery-wordings.toml", shown, out / "fresh.jsonl")
    report("new-wordings", Answerer(tables), fresh, out)


def scale(data, out):
    """Each size has a home of its own, and the same new photos."""
    photos, rng = sorted((data / "coco").glob("*.jpg"))[:9], random.Random(0)
    kinds = ["lamp", "bus", "kite", "chair", "dog", "clock", "vase", "boat", "bench", "train", "horse", "cup"]
    for count in (81, 10_000, 1_000_000):
        with empty_caches(), tempfile.TemporaryDirectory() as folder:
            rows = (
                f"{rng.choice(kinds)} {n},room {n % 300},{rng.randrange(1900, 2020)},{n % 97} kg\n"
                for n in range(count)
            )
            (table := Path(folder) / "things.csv").write_text("name,location,year,weight\n" + "".join(rows))
            started = time.perf_counter()
            answerer = Answerer([table])
            marks = [time.perf_counter()]
            for photo in photos:
                answerer.ask(photo, "Where is this kept?")
                marks.append(time.perf_counter())
            later = statistics.median(after - before for before, after in zip(marks[1:], marks[2:], strict=False))
            first = marks[1] - marks[0]
            print(f"{count:,}: import {marks[0] - started:.1f} s, first answer {first:.1f} s, later {later:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("what", choices=["park", "grocery", "scale"])
    parser.add_argument("--out", type=Path, default=Path("runs/tables"))
    arguments = parser.parse_args()
    globals()[arguments.what](arguments.data, arguments.out)


if __name__ == "__main__":
    main()
