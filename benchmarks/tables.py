"""Answers from users' own tables and documents: right, wrong and declined.

python benchmarks/tables.py DATA workplaces attributes-test grocery   # any of the sets in table_sets.py
python benchmarks/tables.py DATA workplaces --named --show            # the thing is given; list what is not right
python benchmarks/tables.py DATA --fit                                # write those weights

The second reading and the confidence are fitted on `workplaces`, `grocery` and the held-out products of `attributes`.
A workplace, or the grocery, is always scored with weights that were fitted without it.
"""

import argparse
import json
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logsumexp
from table_sets import DECLINED, RIGHT, SETS, WRONG, workplaces

from kvqa import Answerer
from kvqa.decision import records
from kvqa.evaluation.statistics import bootstrap_interval, calibration_error
from kvqa.querying import second_reading

# The weights that would leave the reader's probabilities as they are. Each fit is drawn weakly toward them.
SECOND_READING = {
    "reader": 1,
    "span among columns": 0,
    "span against none": 0,
    "whole header asked": 0,
    "is a column": 0,
}
CONFIDENCE = {"odds": 1, "odds among columns": 0, "header's words asked": 0, "is a test": 0, "offset": 0}
# Only the upper range decides anything, and an answer that all but no reading gives says little about it.
LEAST_FITTED = 0.05
UNLISTED = "nothing listed"


@cache
def answerer(knowledge=()):
    return answerer().using(knowledge) if knowledge else Answerer([])


def ask(case, weights=None):
    own = answerer(case.knowledge)
    own.calibration = weights or answerer().calibration
    return own.ask(case.photo, case.question, about=case.about)


def named(case):
    """The case with its thing given, so that only the reading counts."""
    return replace(case, about=case.about or case.entity or UNLISTED)


def calls(data, module, function, weights):
    """Each development question that calls the function once, with its thing given, and the call's arguments."""
    shop = {case.question: case for case in sorted(SETS["grocery"](data), key=lambda case: bool(case.answers))}
    for case in map(named, (*workplaces(data, notes=False), *SETS["attributes-dev"](data), *shop.values())):
        with mock.patch.object(module, function, wraps=getattr(module, function)) as watched:
            if case.kind != "look":
                ask(case, weights)
        if watched.call_count == 1:
            yield case, watched.call_args.args


@cache
def column_rows(data):
    """For each lookup that is read twice: its group, its columns' signals, and which of them are right."""
    rows = []
    for case, (question, paths, target) in calls(data, second_reading, "column_signals", SECOND_READING | CONFIDENCE):
        signals = second_reading.column_signals(question, paths, target)
        right = [path.column.header == case.column for path in paths] + [not case.column]
        if any(right) and case.about != UNLISTED:
            rows.append((case.group, np.array([signals[name] for name in SECOND_READING]).T, np.array(right)))
    return rows


@cache
def answer_rows(data):
    """For each question with some answer: its group, its signals, and whether the answer is right."""
    rows = []
    for case, (findings, lead) in calls(data, records, "confidence_signals", fit_columns(data) | CONFIDENCE):
        signals = records.confidence_signals(findings, lead)
        if expit(signals["odds"]) > LEAST_FITTED and not (case.kind == "passage" and case.column):
            is_right = case.accepts(lead.outcome.answer, lead.outcome.facts)
            rows.append((case.group, np.array([signals[name] for name in CONFIDENCE]), is_right))
    return rows


def fitted(start, rows, without, log_likelihood):
    kept, first = [row[1:] for row in rows if row[0] != without], np.array(list(start.values()), float)
    found = minimize(lambda w: np.sum((w - first) ** 2) - sum(log_likelihood(x @ w, y) for x, y in kept), first)
    return dict(zip(start, found.x.round(3).tolist(), strict=True))


def fit_columns(data, without=None):
    return fitted(SECOND_READING, column_rows(data), without, lambda z, right: logsumexp(z[right]) - logsumexp(z))


@cache
def fit(data, without=None):
    confidence = fitted(CONFIDENCE, answer_rows(data), without, lambda z, right: log_expit(z if right else -z))
    return fit_columns(data, without) | confidence


def report(title, results):
    marks, photos = (
        np.array([case.mark(answer) for case, answer in results]),
        [str((c.knowledge, c.about) if c.about else c.photo) for c, _ in results],
    )
    shares = []
    for mark in (RIGHT, WRONG, DECLINED):
        low, high = bootstrap_interval(marks == mark, photos)
        shares.append(f"{mark} {100 * np.mean(marks == mark):.1f} ({100 * low:.1f} to {100 * high:.1f})")
    answered = sum(answer.answer is not None for _, answer in results)
    print(f"{title}, {len(results)} questions, {answered} answered: {'; '.join(shares)}", flush=True)
    for kind in dict.fromkeys(case.kind for case, _ in results):
        counts = Counter(mark for (case, _), mark in zip(results, marks, strict=True) if case.kind == kind)
        print(f"  {kind or 'all'}: {counts[RIGHT]} right, {counts[WRONG]} wrong, {counts[DECLINED]} declined")


def show(case, answer):
    guess = [(each.answer[:40], each.confidence) for each in answer.candidates[:2]]
    said = answer.reason if answer.answer is None else "; ".join(step.base_query for step in answer.steps)
    print(f"{case.mark(answer).upper()} {case.id} {case.question} {case.answers[:2]} | {guess} | {said}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", help=", ".join(SETS))
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--named", action="store_true", help="give each thing's name, to score the reading alone")
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    if arguments.fit:
        records.CALIBRATION.write_text(json.dumps(fit(arguments.data), indent=1) + "\n")
        answerer().calibration = fit(arguments.data)
    answered = []
    for name in arguments.sets:
        cases = list(SETS[name](arguments.data))
        if arguments.named:
            cases = [named(case) for case in cases if case.kind != "look"]
        refit = name.startswith("workplaces") or name == "grocery"
        results = [(case, ask(case, fit(arguments.data, case.group) if refit else None)) for case in cases]
        for case, answer in results if arguments.show else ():
            if case.mark(answer) != RIGHT:
                show(case, answer)
        report(name, results)
        answered += [
            (one.confidence, case.mark(one) == RIGHT) for case, one in results if one.answer and one.calibrated
        ]
    if answered:
        error = calibration_error(*zip(*answered, strict=True))
        print(f"calibration error of the {len(answered)} answers given: {error:.3f}")


if __name__ == "__main__":
    main()
