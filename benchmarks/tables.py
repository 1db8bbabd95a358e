"""Answers from users' own tables and documents: right, wrong and declined.

python benchmarks/tables.py DATA workplaces attributes-test grocery   # any of the sets in table_sets.py
python benchmarks/tables.py DATA workplaces --named --show            # the thing is given; list what is not right
python benchmarks/tables.py DATA --fit                                # write the confidence's weights

The confidence is fitted on `workplaces` and on the held-out products of `attributes`. A workplace is always scored
with weights that were fitted without it.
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
from scipy.special import expit, log_expit
from table_sets import DECLINED, RIGHT, SETS, WRONG

from kvqa import Answerer
from kvqa.decision import records
from kvqa.evaluation.statistics import bootstrap_interval, calibration_error

UNCALIBRATED = {"odds": 1.0, "odds among columns": 0, "header's words asked": 0, "is a test": 0, "offset": 0}
# Only the upper range decides anything, and an answer that all but no reading gives says little about it.
LEAST_FITTED = 0.05


@cache
def answerer(knowledge=()):
    return answerer().using(knowledge) if knowledge else Answerer([])


def ask(case, weights=None):
    own = answerer(case.knowledge)
    own.calibration = weights or answerer().calibration
    return own.ask(case.photo, case.question, about=case.about)


def named(case):
    """The case with its thing given, so that only the reading counts."""
    return replace(case, about=case.about or case.entity or "nothing listed")


@cache
def fitting_rows(data):
    """For each development question with some answer: its group, its signals, and whether the answer is right."""
    rows = []
    for case in map(named, (*SETS["workplaces"](data), *SETS["attributes-dev"](data))):
        with mock.patch.object(records, "confidence_signals", wraps=records.confidence_signals) as watched:
            if case.kind != "look":
                ask(case)
        if watched.call_count == 1:
            findings, lead = watched.call_args.args
            signals = records.confidence_signals(findings, lead)
            if expit(signals["odds"]) > LEAST_FITTED:
                is_right = case.accepts(lead.outcome.answer, lead.outcome.facts)
                rows.append((case.group, [signals[name] for name in UNCALIBRATED], is_right))
    return rows


@cache
def fit(data, without=None):
    """Logistic regression, drawn weakly toward leaving the probability as it is."""
    _, signals, right = map(np.array, zip(*(row for row in fitting_rows(data) if row[0] != without), strict=True))
    start = np.array(list(UNCALIBRATED.values()))
    found = minimize(lambda w: np.sum((w - start) ** 2) - log_expit((2 * right - 1) * (signals @ w)).sum(), start)
    return dict(zip(UNCALIBRATED, found.x.round(3).tolist(), strict=True))


def report(title, results):
    marks, photos = (
        np.array([case.mark(answer) for case, answer in results]),
        [str(c.photo if not c.about else c.knowledge) for c, _ in results],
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
        refit = name.startswith("workplaces")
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
