"""The tuned CPU path against the same model in float32, on A-OKVQA val questions with photos.

python benchmarks/agreement.py DATA [--count 500]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from lab import interval
from tqdm import tqdm

from kvqa.datasets import open_benchmark
from kvqa.models.smolvlm.model import SmolVlm
from kvqa.models.smolvlm.towers import openvino_towers
from kvqa.models.vision import DEFAULT_MODEL
from kvqa.perception.observer import Observer
from kvqa.perception.photos import load_photo
from kvqa.perception.proposals import merge, question_prompt


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=500)
    arguments = parser.parse_args()
    benchmark = open_benchmark("aokvqa", arguments.data / "aokvqa")
    questions = [each for each in benchmark.questions("val", arguments.data / "coco") if each.photo][: arguments.count]
    answers = {}
    for exact in (False, True):
        observer, answers[exact] = Observer(SmolVlm(DEFAULT_MODEL, openvino_towers(DEFAULT_MODEL, exact))), []
        for question in tqdm(questions, mininterval=10):
            prompt = replace(question_prompt(question.text), replies=1)
            ((replies,),) = observer.reply([load_photo(question.photo)], [[prompt]])
            answers[exact].append(next((proposal.text for proposal in merge(replies)), ""))
    photos = [question.image for question in questions]
    tuned, exact = (np.array([*map(benchmark.score, questions, answers[key])]) for key in (False, True))
    print(f"{len(questions)} questions; same answer: {interval(np.equal(answers[False], answers[True]), photos)}")
    print(f"tuned {interval(tuned, photos)}; float32 {interval(exact, photos)}")
    print(f"difference {interval(tuned - exact, photos, signed=True)}")


if __name__ == "__main__":
    main()
