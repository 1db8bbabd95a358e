"""Samples of evidence and of traces, to be read and labelled.

python benchmarks/evidence.py DATA evidence [--set aokvqa]   # 50 answers from the knowledge, with their rivals
python benchmarks/evidence.py DATA traces [--set fvqa]       # the last steps of 25 NSM and 25 XNM traces

Evidence is drawn from the val questions that have a photo. Traces are drawn from recorded scenes: OK-VQA's development
split, or FVQA's `test0`.
"""

import argparse
import random
from pathlib import Path

from lab import Lab

from kvqa import Answerer
from kvqa.answerer import Request
from kvqa.text.relations import in_words

SAMPLE = 50


def worded(facts):
    return "; ".join(f"{fact.head} {in_words(fact.relation)} {fact.tail}" for fact in facts)


def evidence(lab, name):
    questions = [each for each in lab.benchmark(name).questions("val", lab.data / "coco") if each.photo]
    answers = list(Answerer(always_answer=True).ask_many(Request(each.photo, each.text) for each in questions))
    known = [answer for answer in answers if answer.source == "knowledge"]
    print(f"{len(known)} of {len(answers)} answers are from the knowledge")
    for answer in random.Random(0).sample(known, min(SAMPLE, len(known))):
        rivals = ", ".join(each.answer for each in answer.candidates[1:4])
        print(f"{answer.question} | {answer.answer} | not {rivals} | {worded(answer.evidence)}")


def traces(lab, name):
    drawn = random.Random(0).sample(lab.recorded(name, "test0" if name == "fvqa" else "dev"), SAMPLE)
    for kind, part in (("nsm", drawn[::2]), ("xnm", drawn[1::2])):
        answerer = Answerer(lab.knowledge(name), kind, always_answer=True)
        for question, scene, *_ in part:
            answer = answerer.ask(scene, question.text)
            ends = [f"ends at {last.nodes[0]} | {worded(last.facts[:2])}" for last in answer.steps[-1:]]
            print(" | ".join([kind, question.text, str(answer.answer), *ends]))


def main():
    samples = {"evidence": evidence, "traces": traces}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sample", choices=samples)
    parser.add_argument("--set", choices=["okvqa", "aokvqa", "fvqa"], default="okvqa")
    arguments = parser.parse_args()
    samples[arguments.sample](Lab(arguments.data, Path("runs/papers")), arguments.set)


if __name__ == "__main__":
    main()
