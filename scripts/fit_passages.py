"""Fit src/kvqa/data/passages.json, the probability that a span is right, on the development questions on manuals.

    PYTHONPATH=benchmarks python scripts/fit_passages.py

It also prints the result with each folder left out of the fit in turn.
"""

import json

import numpy as np
from manual_questions import manuals
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from kvqa.querying.passages.signals import WEIGHTS, probability

ROUNDS = 3


def read(question):
    """Each candidate's signals, and whether it is right."""
    reader, record = question.reader_and_record()
    return [(each.signals, question.accepts(each.text)) for each in reader.candidates(question.text, record)]


def regress(examples):
    names = list(examples[0][0])
    values = np.array([[signals[name] for name in names] for signals, _ in examples])
    scaler = StandardScaler().fit(values)
    model = LogisticRegression().fit(scaler.transform(values), [right for _, right in examples])
    weights = model.coef_[0] / scaler.scale_
    bias = model.intercept_[0] - weights @ scaler.mean_
    return {name: round(float(weight), 3) for name, weight in zip(["bias", *names], [bias, *weights], strict=True)}


def best(candidates, weights):
    return max(candidates, key=lambda candidate: probability(candidate[0], weights))


def fit(readings):
    """First on all candidates, then on those that win, since it is the winner's probability that is used."""
    weights = regress([candidate for candidates in readings for candidate in candidates])
    for _ in range(ROUNDS):
        weights = regress([best(candidates, weights) for candidates in readings])
    return weights


def main():
    questions = manuals("development")
    readings = [(question.sources, found) for question in questions if (found := read(question))]
    results = []
    for folder in dict.fromkeys(folder for folder, _ in readings):
        weights = fit([found for other, found in readings if other != folder])
        chosen = [best(found, weights) for other, found in readings if other == folder]
        results += [(probability(signals, weights), right) for signals, right in chosen]
    sure, right = np.array(results).T
    print(f"{len(questions)} questions, {sum(bool(question.answers) for question in questions)} with an answer")
    for low, high in (0, 0.25), (0.25, 0.5), (0.5, 0.75), (0.75, 0.9), (0.9, 1):
        within = (low < sure) & (sure <= high)
        print(f"probability {low} to {high}: {right[within].sum():.0f} of {within.sum()} right")
    WEIGHTS.write_text(json.dumps(fit([found for _, found in readings]), indent=1) + "\n")


if __name__ == "__main__":
    main()
