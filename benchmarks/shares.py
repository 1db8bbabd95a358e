"""What each part of the default adds on the development questions, and how well its confidence is calibrated.

    python benchmarks/shares.py DATA

The questions are those that the shipped trust was fitted on, so it is fitted again for each of five folds by photo.
A row that leaves a part out has its signals taken from the trust; the shortlist stays, but for that part's own answers.
"""

import argparse
import sys
from pathlib import Path
from zlib import crc32

import numpy as np
from lab import interval
from tqdm import tqdm

from kvqa import Answerer
from kvqa.datasets import open_benchmark
from kvqa.decision.trust import confidences
from kvqa.evaluation.statistics import calibration_error, confident_half
from kvqa.reasoning.registry import REASONERS
from kvqa.training.perceived import from_photos
from kvqa.training.trust import fit_trust, trust_examples

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))
import train_shipped  # noqa: E402

FOLDS = 5
# A part, and the words in the names of its signals.
PARTS = {
    "the language model": ("language model", "outside"),
    "the reasoner and its prior": ("reasoner", "prior", "seen", "named"),
    "SigLIP": ("visible",),
}


def without(example, words):
    signals = {name: column * (not any(word in name for word in words)) for name, column in example.signals.items()}
    kept = (example.signals["outside the graph"] == 0) | ("outside" not in words)
    candidates = [text for text, own in zip(example.candidates, kept, strict=True) if own]
    return type(example)(candidates, {name: column[kept] for name, column in signals.items()}, example.scores[kept])


def cross_validated(examples, folds):
    """Each question's answer and confidence."""
    trusts = {}
    for fold in set(folds):
        _, tables, scores = zip(*(each for each, own in zip(examples, folds, strict=True) if own != fold), strict=True)
        trusts[fold] = fit_trust(tables, scores)
    sure = [confidences(each.signals, trusts[fold]) for each, fold in zip(examples, folds, strict=True)]
    return [each.candidates[own.argmax()] for each, own in zip(examples, sure, strict=True)], list(map(max, sure))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data, answerer = parser.parse_args().data, Answerer()
    perceived = from_photos(train_shipped.clean_questions(data)["trust"], answerer)
    reasoners = [answerer.using(reasoner=kind).common_sense for kind in REASONERS]
    examples = dict(
        zip(
            REASONERS,
            zip(*(trust_examples(reasoners, each) for each in tqdm(perceived, mininterval=60)), strict=True),
            strict=True,
        )
    )
    questions, bare = [each.question for each in perceived], answerer.using(reasoner="none")
    folds = [crc32(each.image.encode()) % FOLDS for each in questions]
    default, sure = cross_validated(examples["mail"], folds)
    rows = {
        "the default": default,
        "the vision model alone": [bare.ask(each.photo, each.text).answer for each in questions],
        **{
            f"without {part}": cross_validated([without(each, words) for each in examples["mail"]], folds)[0]
            for part, words in PARTS.items()
        },
        **{f"with {kind}": cross_validated(examples[kind], folds)[0] for kind in ("nsm", "xnm")},
    }
    for name in ("aokvqa", "fvqa"):
        benchmark, own = (
            open_benchmark(name, data / name),
            [at for at, q in enumerate(questions) if q.uid.startswith(name)],
        )
        scores = {
            row: np.array([benchmark.score(questions[at], texts[at]) for at in own]) for row, texts in rows.items()
        }
        photos, first, confidence = [questions[at].image for at in own], scores["the default"], [sure[at] for at in own]
        print(f"\n{name}, {len(own)} questions")
        for row, values in scores.items():
            print(f"| {row} | {interval(values, photos)} | {interval(values - first, photos, signed=True)} |")
        error, half = calibration_error(confidence, first), 100 * confident_half(confidence, first)
        print(f"calibration error {error:.3f}; the surer half {half:.1f}")


if __name__ == "__main__":
    main()
