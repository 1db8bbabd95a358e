"""What everyday questions are declined: false premises, sound questions, and the hard cases that have no table.

python benchmarks/refusals.py DATA premises aokvqa hard-cases
python benchmarks/refusals.py DATA --fit    # write src/kvqa/data/premises.json

The fit sees no question of `premises`. It learns from A-OKVQA val's questions, each put to its own photo and to
another one, and its threshold is set on their own photos.
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np
from lab import interval
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from kvqa import Answerer
from kvqa.answerer import Request
from kvqa.commonsense import CommonSense
from kvqa.datasets import open_benchmark
from kvqa.decision.commonsense import model_answer
from kvqa.decision.refusals import WEIGHTS, absence_signals
from kvqa.perception.embeddings import Embedder
from kvqa.perception.presence import doubts
from kvqa.querying.intents import intention

# The share of sound questions that may be taken to have a false premise.
LOST = 0.065
MISMATCHED = 250


def sound_questions(data):
    tested = {each.image for each in open_benchmark("okvqa", data / "okvqa").questions("val")}
    questions = open_benchmark("aokvqa", data / "aokvqa").questions("val", data / "coco")
    return [each for each in questions if each.photo and each.image not in tested]


def least_seen(answerer, requests):
    """For each question, the signals of each of its doubted premises."""
    for seen in tqdm(answerer.perceive_many(requests), total=len(requests), mininterval=30):
        premises = intention(seen.question).premises
        unsure = doubts(answerer.observer, Embedder(), seen.photo, seen.scene, seen.question, premises)
        yield [absence_signals(doubt, seen.proposals) for doubt in unsure]


def fit(data):
    questions, answerer, rng = sound_questions(data), Answerer(), random.Random(0)
    others = [Request(rng.choice(questions).photo, each.text) for each in rng.sample(questions, MISMATCHED)]
    own, mismatched = (
        list(least_seen(answerer, part)) for part in ([Request(q.photo, q.text) for q in questions], others)
    )
    names = [name for name in next(filter(None, own))[0] if name != "bias"]
    rows = [
        (min(one, key=lambda signals: signals["said to be there"]), part is mismatched)
        for part in (own, mismatched)
        for one in part
        if one
    ]
    slopes = LogisticRegression().fit([[row[name] for name in names] for row, _ in rows], [y for _, y in rows]).coef_[0]
    sound, false = (
        np.array([max((slopes @ [row[name] for name in names] for row in one), default=-np.inf) for one in part])
        for part in (own, mismatched)
    )
    threshold = np.quantile(sound, 1 - LOST, method="higher")
    print(f"declined: {np.mean(sound > threshold):.1%} on their own photos, {np.mean(false > threshold):.1%} on others")
    weights = dict(zip(["bias", *names], np.round([-threshold, *slopes], 3).tolist(), strict=True))
    WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n")


def report(title, requests):
    # What is not declined need not be answered.
    with mock.patch.object(CommonSense, "decide", lambda _, request, **__: model_answer("", request.proposals)):
        answers = list(Answerer().ask_many(requests))
    declined = interval([each.answer is None for each in answers], [str(each.photo) for each in requests])
    print(f"{title}, {len(answers)} questions: {declined} declined")
    print(Counter(" ".join(each.reason.split()[:6]) for each in answers if each.answer is None), flush=True)


def lines(folder):
    return list(map(json.loads, (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines()))


def premises(data):
    for applies, title in ((False, "false premises"), (True, "true premises")):
        rows = [row for row in lines(data / "premises") if row["applies"] == applies]
        report(title, [Request(data / "coco" / row["image"], row["question"]) for row in rows])


def aokvqa(data):
    report("A-OKVQA val", [Request(each.photo, each.text) for each in sound_questions(data)])


def hard_cases(data):
    """They are to be read, not scored."""
    answerer = Answerer()
    for row in (row for row in lines(data / "hard-cases") if not row["knowledge"]):
        answer = answerer.ask(data / "hard-cases" / row["image"], row["question"])
        said = f"{answer.answer} ({answer.confidence:.0%})" if answer.answer else f"[{answer.reason[:45]}]"
        print(f"{row['id']} {row['question']} | {' / '.join(row['answers'])[:40]} | {said}", flush=True)


def main():
    sets = {"premises": premises, "aokvqa": aokvqa, "hard-cases": hard_cases}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", help=", ".join(sets))
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    if arguments.fit:
        fit(arguments.data)
    for name in arguments.sets:
        sets[name](arguments.data)


if __name__ == "__main__":
    main()
