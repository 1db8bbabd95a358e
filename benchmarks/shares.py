"""What each part of the default adds, and how well its confidence is calibrated.

    python benchmarks/shares.py DATA [--sets aokvqa fvqa okvqa]

A-OKVQA val and FVQA are cross-validated: five folds by photo, with the trust fitted on the other four. OK-VQA val gets
the trust fitted on all. The design without facts is trained anew, once, into --out.
"""

import argparse
import pickle
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from lab import interval
from tqdm import tqdm

from kvqa.datasets import open_benchmark
from kvqa.decision.commonsense import is_for_the_eye
from kvqa.decision.trust import confidences
from kvqa.evaluation.statistics import calibration_error, confident_half
from kvqa.home import atomic
from kvqa.querying.reader import question_reader
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.training.loop import Schedule
from kvqa.training.perceived import from_photos, perceiver
from kvqa.training.training_set import TrainingSet
from kvqa.training.trust import fit_trust, trust_example

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))
import train_shipped  # noqa: E402

SETS, FOLDS = ("okvqa", "aokvqa", "fvqa"), 5
GRAPHS = ("no facts", "starter", "ConceptNet part")
FROM_THE_PHOTO = ("proposed", "log probability", "probability", "greedy", "visible", "rescored")


class Record(NamedTuple):
    """One question, before any trust."""

    uid: str
    image: str
    bare: float
    greedy: float
    merged: float
    by_eye: float | None
    """Its confidence, if the proposals decide alone."""
    shortlists: dict
    """For each graph: the `TrustExample`, and the benchmark's own scores of its candidates."""


def without_facts(data, folder):
    if not folder.exists():
        _, groups = train_shipped.recorded_questions(data, train_shipped.clean_questions(data))
        training_set = train_shipped.fill(TrainingSet.with_prior_of(Checkpoint.load("mail")), groups, with_facts=False)
        training_set.train("mail", {}, Schedule(train_shipped.EPOCHS["mail"])).save(folder)
    return Checkpoint.load(folder)


def record(data, name, out):
    benchmark, shipped = open_benchmark(name, data / name), Checkpoint.load("mail")
    questions = {
        "okvqa": lambda: benchmark.questions("val", data / "coco"),
        "aokvqa": lambda: train_shipped.clean_questions(data)["trust"],
        "fvqa": lambda: [each for split in ("train0", "test0") for each in benchmark.questions(split, data / "coco")],
    }[name]()
    weights = without_facts(data, out / "no-facts"), shipped, shipped
    sources = [], ["starter"], [data / "conceptnet" / "conceptnet-en-part.tsv.gz"]
    default = perceiver(None, True)
    answerers = [default.using(own, one) for one, own in zip(weights, sources, strict=True)]
    bare = default.using(reasoner="none")
    for item in tqdm(from_photos(questions, default), name, mininterval=5):
        question, merged = item.question, max(item.proposals, key=lambda proposal: proposal.probability)
        examples = [trust_example(answerer, item) for answerer in answerers]
        scores = [[benchmark.score(question, text) for text in example.candidates] for example in examples]
        yield Record(
            question.uid,
            question.image,
            benchmark.score(question, bare.ask(question.photo, question.text).answer),
            benchmark.score(question, item.proposals[0].text),
            benchmark.score(question, merged.text),
            merged.probability if is_for_the_eye(question_reader().read(question.text), item.proposals) else None,
            dict(zip(GRAPHS, zip(examples, scores, strict=True), strict=True)),
        )


def recorded(data, name, out):
    weights = replace(Checkpoint.load("mail"), trust={}, calibrated_for="", trained_on=[], training={})
    path = out / f"{name}-{weights.fingerprint()}.pickle"
    if not path.exists():
        records = list(record(data, name, out))
        with atomic(path) as scratch:
            scratch.write_bytes(pickle.dumps(records))
    return pickle.loads(path.read_bytes())


def outcomes(records, taught, fitted_on, graph, signals=None):
    """[len(records), 2]: each question's score and confidence."""

    def kept(example):
        return {name: column * (not signals or name in signals) for name, column in example.signals.items()}

    found = []
    folds = [FOLDS if each.uid.startswith("okvqa") else crc32(each.image.encode()) % FOLDS for each in records]
    trusts = {}
    for fold in set(folds):
        seen = [each for each, own in zip(records, folds, strict=True) if own != fold and each.uid in taught]
        examples = [each.shortlists[fitted_on][0] for each in seen]
        trusts[fold] = fit_trust([kept(each) for each in examples], [each.scores for each in examples])
    for each, fold in zip(records, folds, strict=True):
        example, scores = each.shortlists[graph]
        sure = confidences(kept(example), trusts[fold])
        found.append((scores[sure.argmax()], sure.max()) if each.by_eye is None else (each.merged, each.by_eye))
    return np.array(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS, help="leave out okvqa while you choose")
    parser.add_argument("--out", type=Path, default=Path("runs/shares"))
    arguments = parser.parse_args()
    records = [each for name in arguments.sets for each in recorded(arguments.data, name, arguments.out)]
    taught = {question.uid for question in train_shipped.trust_questions(train_shipped.clean_questions(arguments.data))}
    default = outcomes(records, taught, "starter", "starter")
    rows = {
        "vision model alone": np.array([each.bare for each in records]),
        "five tiles": np.array([each.greedy for each in records]),
        "merged": np.array([each.merged for each in records]),
        "second look": outcomes(records, taught, "no facts", "no facts", FROM_THE_PHOTO)[:, 0],
        "no facts": outcomes(records, taught, "no facts", "no facts")[:, 0],
        "starter": default[:, 0],
        "ConceptNet part": outcomes(records, taught, "starter", "ConceptNet part")[:, 0],
    }
    photos, sets = np.array([(each.image, each.uid.partition(":")[0]) for each in records]).T
    for name, own in ({name: sets == name for name in arguments.sets} | {"pooled": sets != ""}).items():
        print(f"\n{name}, {own.sum()} questions\n| | Accuracy | Against the row above | Against the first |")
        above = first = rows["vision model alone"][own]
        for title, scores in rows.items():
            gains = (interval(scores[own] - other, photos[own].tolist(), signed=True) for other in (above, first))
            print(f"| {title} | {interval(scores[own], photos[own].tolist())} | {' | '.join(gains)} |")
            above = scores[own]
        scores, sure = default[own].T
        print(f"calibration error {calibration_error(sure, scores):.3f}", end="; ")
        print(f"the more confident half {100 * confident_half(sure, scores):.1f}")


if __name__ == "__main__":
    main()
