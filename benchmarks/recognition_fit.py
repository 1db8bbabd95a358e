"""Fit src/kvqa/data/recognition.json, and report on photos that the fit has not seen.

    python benchmarks/recognition_fit.py DATA

The first run takes about half an hour of one core. Every model's output is cached, so the next takes a few minutes.
"""

import argparse
import json
import random
import tempfile
import zlib
from collections import Counter, defaultdict
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from recognition import ANSWERED, report
from recognition_data import EVERYDAY, TAKEN_OUT, grocery, registers, things, titled_books
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from kvqa.evaluation.statistics import calibration_error
from kvqa.perception.embeddings import Embedder
from kvqa.perception.photos import load_photo
from kvqa.perception.printed import read_lines
from kvqa.recognition.calibration import FILE, Weights
from kvqa.recognition.candidates import Candidates
from kvqa.recognition.labels import Label

# The features of each model, with the sign that a weight must have (0 for either). The signs keep the fit from
# learning accidents of these few sets, such as that a better match speaks against a record.
RANKING = {
    "name": 1,
    "name_with_photo": 0,
    "pictured": 0,
    "aptness": -1,
    "siglip": 1,
    "dino": 1,
    "dino_without_name": 1,
    "label_overlap": 1,
    "inliers": 1,
    "correlation": 1,
    "same_picture": 1,
    "printed_inliers": 1,
    "letters_read": 1,
    "name_read": 1,
}
VERIFICATION = {
    "constant": 0,
    "pictured": 0,
    "self_describing": 0,
    "name": 1,
    "name_with_photo": 0,
    "commonness": 0,
    "aptness": -1,
    "dino": 1,
    "label_overlap": 1,
    "realm_lead": -1,
    "family_lead": -1,
    "same_picture": 1,
    "packaged": -1,
    "printed": -1,
    "printed_inliers": 1,
    "name_read": 1,
}
# The share of photos that are taken to show nothing listed. People mostly ask about the things that they list.
UNLISTED = {"grocery": 0.1, "everyday": 0.12, "birds": 0.14, "books": 0.2}
# How much each set counts, by its number of photos and its likeness to what people list.
SETS = {"grocery": 1.5, "everyday": 1.2, "birds": 0.8, "books": 0.6}
# And each shape of table: as published; with some rows out, and reference photos or none; rarer shapes; and photos
# from another walk of life.
SHAPES = {"given": 2, "photos": 2, "names": 2, "some photos": 0.7, "numbered": 0.7, "few rows": 0.5, "unrelated": 3}
DECAY = 2e-4  # on the weights of standardised features
UNRELATED = 15  # photos for each such table
FOLDS = 4


class Example(NamedTuple):
    title: str
    shape: str
    fold: int
    features: dict[str, np.ndarray]
    truth: np.ndarray
    """Which candidate is the thing."""
    listed: bool


def trials(data):
    rng, shop, birds, books = random.Random(0), grocery(data), things(data, "birds"), things(data, "books")
    for shape, draws in (("names", 4), ("photos", 2)):
        for _ in range(draws):
            yield from ((shape, trial) for trial in registers(data, rng, pictured=shape == "photos"))
    yield from (("given", trial) for trial in (birds, books, shop))
    yield from (("photos", birds.keeping(10, rng)) for _ in range(4))
    for _ in range(2):
        yield "names", birds.keeping(12, rng).with_photos(0, rng)
        yield "numbered", birds.keeping(12, rng).numbered("kind", "photo")
        yield "few rows", birds.keeping(3, rng)
    yield "numbered", books.keeping(30, rng).numbered("photo")
    yield "few rows", books.keeping(4, rng)
    yield "names", titled_books(data).with_photos(0, rng)
    yield "some photos", titled_books(data).with_photos(0.5, rng)
    # Each product is taken out once, and its photos are asked beside a quarter of the others.
    rows = rng.sample(shop.rows, len(shop.rows))
    for draw in range(len(rows) // TAKEN_OUT):
        gone = {row["name"] for row in rows[TAKEN_OUT * draw : TAKEN_OUT * (draw + 1)]}
        photos = [photo for place, photo in enumerate(shop.photos) if place % 4 == draw % 4 or photo[1] in gone]
        yield "photos", shop._replace(rows=[row for row in rows if row["name"] not in gone], photos=photos)
    kept = len(rows) - TAKEN_OUT
    yield "names", shop.keeping(kept, rng).with_photos(0, rng)
    yield "some photos", shop.keeping(kept, rng).with_photos(0.5, rng)
    yield "numbered", shop.keeping(kept, rng).numbered("photo")
    yield "few rows", shop.keeping(8, rng)
    domains = dict(zip(EVERYDAY, registers(data, rng), strict=True))
    tables = [*domains.items(), *zip(EVERYDAY, registers(data, rng, pictured=True), strict=True)]
    for own, trial in (("food", shop), ("animals", birds), ("fittings", titled_books(data))):
        tables += [(own, trial), (own, trial.with_photos(0, rng)), (own, trial.keeping(3, rng).numbered("photo"))]
    for own, trial in tables:
        others = [(path, None) for domain, other in domains.items() if domain != own for path, _ in other.photos]
        yield "unrelated", trial._replace(photos=rng.sample(others, UNRELATED))


def examples(data, folder):
    """All photos of one grocery product are in one fold. In the other sets, each photo is."""
    embedder, load = Embedder(), cache(load_photo)
    products = dict(grocery(data).photos)
    for shape, trial in trials(data):
        catalogue = trial.open(folder)
        candidates = Candidates(catalogue, embedder)
        for path, name in trial.photos:
            label = Label(read_lines(load(path), cache=embedder.cache))
            records, comparison = candidates.compare(load(path), candidates.named_in(label.words))
            truth = catalogue.called(name) if name else ()
            fold = zlib.crc32(products.get(path, path.name).encode()) % FOLDS
            found = np.array([record in truth for record in records])
            yield Example(trial.title, shape, fold, comparison.features(label), found, bool(truth))


def fit(found):
    """Maximum likelihood: first of the right candidate among the listed, then of the whole outcome."""
    counts = Counter((each.title, each.shape, each.listed) for each in found)
    shapes = {title: sum(SHAPES[shape] for t, shape, listed in counts if t == title and listed) for title in SETS}
    weight = np.array(
        [
            SETS[title] * SHAPES[shape] / shapes[title] * abs(listed - UNLISTED[title]) / counts[title, shape, listed]
            for title, shape, _, _, _, listed in found
        ]
    )
    weight /= weight.sum()
    owner = np.repeat(np.arange(len(found)), [len(each.truth) for each in found])
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    truth = np.concatenate([each.truth for each in found])
    has_truth = np.bincount(owner, truth) > 0
    table = {name: np.concatenate([each.features[name] for each in found]) for name in RANKING | VERIFICATION}

    def ranked(logits):
        odds = np.exp(logits - np.maximum.reduceat(logits, starts)[owner])
        return odds / np.bincount(owner, odds)[owner]

    def ranking_loss(logits):
        which = ranked(logits)
        return -weight[owner][truth] @ np.log(which[truth] + 1e-12), (weight * has_truth)[owner] * (which - truth)

    ranking = _minimise(ranking_loss, table, RANKING, weight[owner], DECAY / 10)
    which = ranked(sum(table[name] * each for name, each in ranking.items()))

    def verification_loss(logits):
        verified = expit(logits)
        unlisted = np.bincount(owner, which * (1 - verified)) + 1e-6
        loss = -weight[owner][truth] @ log_expit(logits[truth]) - (weight * ~has_truth) @ np.log(unlisted)
        slope = (weight * ~has_truth / unlisted)[owner] * which * verified - weight[owner] * truth
        return loss, slope * (1 - verified)

    return Weights(ranking, _minimise(verification_loss, table, VERIFICATION, weight[owner] * which, DECAY))


def _minimise(loss, table, signs, shares, decay):
    """`loss(logits)` gives its value and its gradient. Features are standardised over rows that count by `shares`."""
    columns = np.array([table[name] for name in signs]).T
    is_constant = np.array([name == "constant" for name in signs])
    mean = np.average(columns, 0, shares) * ~is_constant
    scale = np.where(is_constant, 1, np.sqrt(np.average((columns - mean) ** 2, 0, shares)).clip(0.05))
    standard = (columns - mean) / scale

    def penalised(weights):
        value, slope = loss(standard @ weights)
        return value + decay * weights @ weights / 2, slope @ standard + decay * weights

    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs.values()]
    weights = minimize(penalised, np.zeros(len(signs)), jac=True, method="L-BFGS-B", bounds=bounds).x / scale
    return dict(zip(signs, (weights - is_constant * (mean @ weights)).round(3).tolist(), strict=True))


def report_left_out(found, group):
    outcomes, tops = defaultdict(list), []
    for left_out in sorted(set(map(group, found))):
        weights = fit([each for each in found if group(each) != left_out])
        for each in (each for each in found if group(each) == left_out):
            probabilities = weights.probabilities(each.features)
            top, is_right = probabilities.max(), each.truth[probabilities.argmax()]
            outcomes[f"{each.title}, {each.shape}"].append((each.listed, top >= ANSWERED, top >= ANSWERED and is_right))
            tops += [(top, is_right)] * (each.shape == "given")
    for title in sorted(outcomes):
        report(title, outcomes[title])
    print(f"calibration error on the given tables: {calibration_error(*np.transpose(tops)):.3f} ({len(tops)} photos)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds coco/, things/ and grocery/")
    with tempfile.TemporaryDirectory() as scratch:
        collected = list(examples(parser.parse_args().data, Path(scratch)))
    FILE.write_text(json.dumps(asdict(fit(collected)), indent=2) + "\n")
    print(f"== {FOLDS} folds ==")
    report_left_out(collected, lambda each: each.fold)
    print("== each set left out whole ==")
    report_left_out(collected, lambda each: each.title)
