"""Fit and measure the recognition of a table's entities in photos.

python benchmarks/recognition.py fit DATA     # the weights and the mean photo, from development data
python benchmarks/recognition.py dev DATA     # scores on that data
python benchmarks/recognition.py test DATA    # scores on the shop's photos
python benchmarks/recognition.py scale DATA   # time a question, with 81 and 10,000 entities
"""

import argparse
import json
import os
import random
import tempfile
import time
from dataclasses import astuple
from pathlib import Path
from unittest import mock

import numpy as np
from recognition_data import collages, read_table, things, write_table
from scipy.optimize import minimize
from scipy.stats import mannwhitneyu

from kvqa.graphs.scene import SceneGraph
from kvqa.knowledge.base import Knowledge
from kvqa.models import images
from kvqa.perception.photos import load_photo
from kvqa.recognition.gallery import MEAN_PHOTO, Embedder, Gallery
from kvqa.recognition.likeness import Likeness, Weights, probabilities
from kvqa.recognition.portraits import portray
from kvqa.recognition.recogniser import NOTHING, Recogniser
from kvqa.recognition.rivals import rivals

TAKEN_OUT, DRAWS = 10, 10
# The share of photos that show nothing listed, by the table's rows: a short table covers less of what is around.
UNLISTED = {None: 0.12, 8: 0.3, 1: 0.5}
# The tables to fit on: their rows (by default all but ten), share with a photo, whether named, draws and weight.
SHAPES = [
    (None, 1, True, 6, 3),
    (None, 0, True, 3, 1),
    (None, 0.5, True, 3, 1),
    (None, 1, False, 2, 0.4),
    (8, 1, True, 6, 0.7),
    (8, 0, True, 6, 0.7),
    (1, 1, True, 12, 0.5),
    (1, 0, True, 12, 0.5),
]


def open_table(folder, rows, *others):
    return Knowledge.open([write_table(folder / "table.csv", rows), *others]).tables


def trials(folder, rows, photos):
    """For each drawn table: the photos' likenesses, their best rivals, the right outcomes, and their weights."""
    embedder, rng = Embedder(), random.Random(0)
    loaded = [load_photo(content) for content, _ in photos]
    meanings, looks = (np.array(list(map(embed, loaded))) for embed in (embedder.meaning, embedder.look))
    numbers = {row["name"]: f"No. {number}" for number, row in enumerate(rows)}
    for size, pictured, named, draws, weight in SHAPES:
        for _ in range(draws):
            kept = [
                (row if named else {"name": numbers[row["name"]], "shelf": "1"})
                | {"photo": row["photo"] * (rng.random() < pictured)}
                for row in rng.sample(rows, size or len(rows) - TAKEN_OUT)
            ]
            tables = open_table(folder, kept)
            gallery = Gallery.embed(tables, tables.entity_ids, embedder, with_photos=True)
            portraits = portray(tables, gallery.ids)
            places = {portrait.name: place for place, portrait in enumerate(portraits)}
            truth = np.array([places.get(name if named else numbers[name], -1) for _, name in photos])
            shares = np.where(truth < 0, UNLISTED[size] / (truth < 0).sum(), (1 - UNLISTED[size]) / (truth >= 0).sum())
            likeness = Likeness.measure(gallery, meanings, looks)
            listed = rivals().among(phrase for portrait in portraits for phrase in portrait.phrases)
            yield likeness, likeness.best_rivals(listed), truth, shares * weight / draws


def fit(data, folder):
    sets = [things(data, folder), collages(data)]
    np.save(MEAN_PHOTO, np.mean([Embedder().meaning(load_photo(content)) for content, _ in sets[0][1]], 0))
    drawn = [trial for rows, photos in sets for trial in trials(folder, rows, photos)]
    start = np.array(astuple(Weights()))

    def loss(factors):
        weights, total = Weights(*start * factors), 0
        for likeness, best_rivals, truth, shares in drawn:
            chances = probabilities(likeness.by_name(weights), likeness.by_photo(weights), best_rivals, weights)
            total -= shares @ np.log(chances[np.arange(len(truth)), truth] + 1e-12)
        return total

    best = minimize(loss, np.ones(len(start)), method="L-BFGS-B", options={"maxiter": 20, "eps": 1e-4})
    print(Weights(*(start * best.x).round(2).tolist()))


def sightings(tables, photos, with_photos=True):
    recogniser = Recogniser(tables, with_photos)
    return [recogniser.recognise(photo, SceneGraph(), "") for photo, _ in photos]


def report_listed(title, found, photos):
    ranked = [[sighting.name for sighting in each if sighting.name != NOTHING] for each in found]
    top = [np.mean([name in names[:k] for names, (_, name) in zip(ranked, photos, strict=True)]) for k in (1, 3)]
    right = np.array([each[0].name == name for each, (_, name) in zip(found, photos, strict=True)])
    sure = np.array([each[0].probability for each in found])
    error = np.abs(np.bincount((sure * 10).astype(int), right - sure)).sum() / len(found)
    print(
        f"{title}, {len(found)} photos: top-1 {top[0]:.1%}, top-3 {top[1]:.1%}, "
        f"declined {np.mean([each[0].name == NOTHING for each in found]):.1%}; "
        f"first sighting right {right.mean():.1%} at mean probability {sure.mean():.1%}, calibration error {error:.3f}"
    )


def score(title, folder, rows, photos, *others):
    photos = [(load_photo(source), name) for source, name in photos]
    tables = open_table(folder, rows, *others)
    report_listed(f"{title}, by name", sightings(tables, photos, with_photos=False), photos)
    report_listed(f"{title}, by name and photo", sightings(tables, photos), photos)
    results = []
    for seed in range(DRAWS):
        gone = {row["name"] for row in random.Random(seed).sample(rows, TAKEN_OUT)}
        found = sightings(open_table(folder, [row for row in rows if row["name"] not in gone], *others), photos)
        unlisted = np.array([name in gone for _, name in photos])
        doubt = np.array([dict(each).get(NOTHING, 0) for each in found])
        declined = np.array([each[0].name == NOTHING for each in found])
        auroc = mannwhitneyu(doubt[unlisted], doubt[~unlisted]).statistic / unlisted.sum() / (~unlisted).sum()
        results.append((auroc, declined[unlisted].mean(), declined[~unlisted].mean()))
    for what, values in zip(("AUROC", "unlisted declined", "listed declined"), np.transpose(results), strict=True):
        print(f"  ten taken out, {DRAWS} draws: {what} {values.mean():.3f} ({values.min():.3f} to {values.max():.3f})")


def dev(data, folder):
    score("COCO crops", folder, *things(data, folder))
    score("Collages", folder, *collages(data))


def test(data, folder):
    shop = data / "grocery"
    questions = map(json.loads, (shop / "questions.jsonl").read_text(encoding="utf-8").splitlines())
    photos = [(shop / question["image"], question["entity"]) for question in questions]
    score("Shop", folder, read_table(shop / "catalogue.csv"), photos, shop / "countries.csv")


def scale(data, folder):
    """The added entities get random vectors, which cost the same to compare, in a home that is thrown away."""
    rng, nouns = random.Random(0), rivals().names
    rows = read_table(data / "grocery" / "catalogue.csv")
    scene = SceneGraph("A pile of green apples in a crate at a market.", ("apple", "crate", "market"))
    photo = load_photo(data / "grocery" / "photos" / "0001.jpg")

    def timed(title, recogniser):
        times = []
        for number in range(21):
            start = time.process_time()
            recogniser.recognise(photo, scene, f"What is the price of {number} of these?")
            times.append(time.process_time() - start)
        print(f"{title}: first question {times[0] * 1000:.0f} ms, further ones {np.median(times[1:]) * 1000:.1f} ms")

    def grown(size):
        added = [
            {"name": f"{rng.choice(nouns)} {number}", "category": rng.choice(nouns)} for number in range(size - 81)
        ]
        return open_table(folder, rows + added)

    small, large = grown(81), grown(10_000)
    Recogniser(small).recognise(photo, scene, "")
    timed("81 entities", Recogniser(small))
    timed("10,000 entities, shortlist", Recogniser(large))
    embedder, noise = Embedder(), np.random.default_rng(0)
    with (
        mock.patch.dict(os.environ, KVQA_HOME=str(folder)),
        mock.patch("kvqa.recognition.recogniser.Embedder", lambda: embedder),
    ):
        with mock.patch.object(embedder, "name", lambda _: noise.normal(size=images.SIGLIP_SIZE)):
            Recogniser(large).index()
        timed("10,000 entities, indexed", Recogniser(large))


if __name__ == "__main__":
    commands = {command.__name__: command for command in (fit, dev, test, scale)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=commands)
    parser.add_argument("data", type=Path, help="the folder that holds coco/, scenes/ and grocery/")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        commands[arguments.command](arguments.data, Path(scratch))
